// Every link runs one of these first, so each job loads only its own code.
import type { Resolved } from '../../catalog/remote/resolve';
import type { KeptValues, SummaryParts } from '../../formats/summary/write';
import type { InputFile } from '../../model/origin';
import type { Portrait } from '../../model/portrait';
import type { Tensor } from '../../model/tensor';
import type { JobContext } from '../job';

export async function resolve(
  addresses: readonly string[],
  context: JobContext,
): Promise<Resolved[]> {
  const { resolveAddresses } = await import('../../catalog/remote/resolve');
  return resolveAddresses(addresses, context.signal);
}

export async function packFiles(input: {
  files: readonly InputFile[];
  mostCharacters: number;
}): Promise<string | null> {
  const carried = await import('../../formats/summary/carried');
  return carried.packFiles(input.files, input.mostCharacters);
}

export async function unpackFiles(data: string): Promise<InputFile[]> {
  return (await import('../../formats/summary/carried')).unpackFiles(data);
}

export async function portrait(
  input: { tensor: Tensor; budgetBytes: number },
  context: JobContext,
): Promise<Portrait> {
  const { portraitOf } = await import('../../measure/tiles/portrait');
  return portraitOf(input.tensor, input.budgetBytes, context);
}

export async function keep(tensor: Tensor, { signal }: JobContext): Promise<KeptValues> {
  return (await import('../summary-values')).keptValuesOf(tensor, signal);
}

export async function summary(
  parts: SummaryParts,
  context: JobContext,
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = (await import('../../formats/summary/write')).writeSummary(parts);
  context.transfer(bytes.buffer);
  return bytes;
}
