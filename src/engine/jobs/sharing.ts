// Every link runs one of these first, so each job loads only its own code.
import type { Resolved } from '../../catalog/remote/resolve';
import type { Found } from '../../exchange/privacy/files';
import type { KeptValues, Summary, SummaryParts } from '../../exchange/summary/write';
import type { InputFile, Origin } from '../../model/origin';
import type { PortraitRequest } from '../../measure/tiles/portrait';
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

export async function linkData(
  input: { parts: SummaryParts; mostCharacters: number },
  { signal }: JobContext,
): Promise<string | null> {
  const { linkDataOf } = await import('../../exchange/summary/link-data');
  return linkDataOf(input.parts, input.mostCharacters, signal);
}

export async function unpackFiles(data: string): Promise<InputFile[]> {
  return (await import('../../formats/summary/carried')).unpackFiles(data);
}

export async function portraits(
  input: readonly PortraitRequest[],
  context: JobContext,
): Promise<Portrait[]> {
  const { portraitsOf } = await import('../../measure/tiles/portrait');
  return portraitsOf(input, context);
}

export async function keep(tensor: Tensor, { signal }: JobContext): Promise<KeptValues> {
  return (await import('../../exchange/summary/kept-values')).keptValuesOf(tensor, signal);
}

export async function summary(parts: SummaryParts, context: JobContext): Promise<Summary> {
  const written = (await import('../../exchange/summary/write')).writeSummary(parts);
  context.transfer(written.bytes.buffer);
  return written;
}

export async function secretsIn(
  input: { origin: Origin; known: readonly string[] },
  context: JobContext,
): Promise<Found> {
  const { searchBytes } = await import('../../exchange/privacy/files');
  return searchBytes(input.origin, input.known, context.signal);
}
