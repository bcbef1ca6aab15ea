// What a tensor is made of: its spectrum, the norms of its slices, and the tokens of its rows.
import { sourceOf } from '../../bytes/sources';
import type { Vocabulary } from '../../formats/vocabulary';
import type { InputFile } from '../../model/origin';
import type { JobContext } from '../job';

export { squaresAlong as squares } from '../../measure/slices/squares';
export { spectrumOf as spectrum } from '../../measure/spectra/spectrum';

export async function vocabulary(
  { path, origin }: InputFile,
  { signal }: JobContext,
): Promise<Vocabulary> {
  const { readVocabulary } = await import('../../formats/vocabulary');
  return readVocabulary(sourceOf(origin), path, signal);
}
