import { checkpointsOf } from '../model/checkpoint';
import { obstacleOf, statisticsOf } from '../model/measurements';
import { hasSpectrum, type Spectrum } from '../model/spectrum';
import type { Study } from '../model/study';
import type { Pool } from './pool';

/** Each holds its matrix in memory while it runs. */
const AT_ONCE = 8;

/** The spectral norm of every matrix that the scan could read, by tensor id. */
export async function spectraOf(
  { catalog, measurements }: Study,
  pool: Pool,
): Promise<Map<string, Spectrum | null>> {
  const queue = checkpointsOf(catalog)
    .flatMap(({ tensors }) => tensors)
    .filter((it) => it.shape.length === 2 && hasSpectrum(it))
    .filter((it) => statisticsOf(measurements, it) && !obstacleOf(measurements, it));
  const spectra = new Map<string, Spectrum | null>();
  async function measureOn(): Promise<void> {
    for (let tensor = queue.pop(); tensor; tensor = queue.pop()) {
      const request = { tensor, count: 1 };
      spectra.set(tensor.id, await pool.run('structure.spectrum', request, { lane: 'background' }));
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, measureOn));
  return spectra;
}
