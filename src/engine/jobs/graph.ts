import { fold, type Folding } from '../../graph/layout/fold';
import { layOut, type SceneRequest } from '../../graph/layout/lay-out';
import type { Outline } from '../../graph/layout/outline';
import type { Scene } from '../../graph/layout/scene';
import type { JobContext } from '../job';

export function folding(input: { outline: Outline; pivots: readonly number[] }): Folding {
  return fold(input.outline, input.pivots);
}

export async function scene(request: SceneRequest, context: JobContext): Promise<Scene> {
  const laidOut = await layOut(request, () => context.yieldIfDue());
  const arrays: ArrayBufferView<ArrayBuffer>[] = Object.values(laidOut);
  context.transfer(...arrays.map(({ buffer }) => buffer));
  return laidOut;
}
