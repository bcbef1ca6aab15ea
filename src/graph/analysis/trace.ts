import type { Checkpoint } from '../../model/checkpoint';
import { edgesAt } from './adjacency';
import type { Health } from './health';
import { topologyOf } from './topology';

/**
 * The nodes that a NaN reached from `origin`, itself first: those that hold NaN, those that failed on
 * it, and those in between whose results are not stored.
 */
export function nanReach(
  { graph, execution }: Checkpoint,
  { spots }: Health,
  origin: number,
): number[] {
  if (!graph || origin >= graph.nodes.length) return [];
  const { outgoing, to } = topologyOf(graph);
  const reached = new Set([origin]);
  for (const node of reached) {
    if (node !== origin && execution?.states[node] === 'failed') continue;
    for (const edge of edgesAt(outgoing, node)) {
      const next = to[edge]!;
      const state = execution?.states[next];
      const mayHaveRun = state === 'completed' || state === 'failed' || execution?.inferred;
      const isUnknown = graph.nodes[next]!.results.length === 0 && mayHaveRun;
      if (isUnknown || spots.get(next)?.statistics.nan) reached.add(next);
    }
  }
  return [...reached];
}
