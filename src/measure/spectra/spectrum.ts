// A matrix's leading singular values, by block Lanczos on AᵀA.
import { randomLcg } from 'd3';
import { countOf, type Tensor } from '../../model/tensor';
import type { Work } from '../tiles/tiles';
import { leadingEigenvalues } from './eigenvalues';
import { Matrix } from './matrix';
import { RESOLUTION, type Spectrum } from '../../model/spectrum';

export interface SpectrumRequest {
  /** Of two or more axes. Beyond the first they count as one, as a convolution's do. */
  readonly tensor: Tensor;
  readonly count: number;
  readonly mostHeld?: number;
}

/** A matrix with a side no longer than this is solved whole. */
const EXACT_SIDE = 64;
const LEAST_BLOCK = 4;
const [LEAST_STEPS, MOST_STEPS] = [4, 48];
/** The error at which it stops. The stable rank has twice that of the first value. */
const [FIRST_ERROR, LATER_ERROR] = [0.002, 0.008];

/** Orthonormal vectors, and AᵀA as they see it. */
class Basis {
  size = 0;
  /** The lower triangle, for the vectors that have been multiplied. */
  readonly projected: Float64Array[] = [];
  private readonly random = randomLcg(1);

  constructor(private readonly matrix: Matrix) {}

  /** Takes in the vector that stands next, or a random one where that adds nothing. */
  extend(): void {
    const { matrix } = this;
    const { kernels, bytes } = matrix;
    const own = matrix.pointerTo(this.size);
    const lengthOf = (): number => Math.sqrt(kernels.dot(own, own, bytes));
    let before = lengthOf();
    for (const least = 1e-6 * before; ;) {
      for (let index = this.size - 1; index >= 0; index--) {
        const other = matrix.pointerTo(index);
        kernels.addScaled(own, other, bytes, -kernels.dot(own, other, bytes));
      }
      const length = lengthOf();
      if (length <= least || length < 1e-30) break;
      // Where most of it cancelled, rounding has left it askew, and it is done again.
      if (length > 0.5 * before) {
        this.size++;
        return kernels.scale(own, bytes, 1 / length);
      }
      before = length;
    }
    const vector = matrix.vector(this.size);
    for (let at = 0; at < vector.length; at++) vector[at] = this.random() - 0.5;
    this.extend();
  }

  /** Multiplies the newest vectors, and leaves the products where the next ones will stand. */
  async project(work: Work): Promise<void> {
    const { matrix, projected, size } = this;
    const first = projected.length;
    const count = size - first;
    // The kernel takes vectors in pairs, and a spare one's product is not used.
    const out = size + (count % 2);
    await matrix.multiply(first, count + (count % 2), out, work);
    for (let at = 0; at < count; at++) {
      const product = matrix.pointerTo(out + at);
      projected.push(
        Float64Array.from({ length: first + at + 1 }, (_, index) =>
          matrix.kernels.dot(product, matrix.pointerTo(index), matrix.bytes),
        ),
      );
    }
  }
}

/**
 * Even on a flat spectrum the error falls as the square of the steps, so what remains of it is
 * about the last gain times half their number.
 */
function hasSettled(values: readonly number[], before: readonly number[], steps: number): boolean {
  return values.every((value, rank) => {
    const remaining = ((value - before[rank]!) * steps) / 2;
    const tolerance = (rank === 0 ? FIRST_ERROR : LATER_ERROR) * value;
    return remaining <= tolerance || value < RESOLUTION * values[0]!;
  });
}

/** Null for a matrix that holds NaN or Inf. Values too small to tell from rounding are given as 0. */
export async function spectrumOf(request: SpectrumRequest, work: Work): Promise<Spectrum | null> {
  const { tensor, mostHeld } = request;
  const side = Math.min(tensor.shape[0]!, countOf(tensor.shape.slice(1)));
  const count = Math.min(request.count, side);
  // A block as wide as the count finds a value however often it repeats.
  const block = side <= EXACT_SIDE ? EXACT_SIDE : Math.max(LEAST_BLOCK, count + (count % 2));
  const mostSteps = side <= EXACT_SIDE ? 2 : MOST_STEPS;
  const matrix = new Matrix(tensor, (mostSteps + 1) * block + 2, mostHeld);
  await matrix.load(work);
  const norm = Math.sqrt(matrix.squares);
  if (!Number.isFinite(norm)) return null;
  if (norm === 0) return { values: Array<number>(count).fill(0), norm, isEstimate: false };

  const basis = new Basis(matrix);
  let values: number[] = [];
  for (let steps = 1; steps <= mostSteps && basis.size < matrix.columns; steps++) {
    const end = Math.min(matrix.columns, basis.size + block);
    while (basis.size < end) basis.extend();
    await basis.project(work);
    const before = values;
    values = leadingEigenvalues(basis.projected, count).map(Math.sqrt);
    if (steps >= LEAST_STEPS && hasSettled(values, before, steps)) break;
  }
  matrix.release();
  return {
    values: values.map((value) => (value < RESOLUTION * values[0]! ? 0 : value / matrix.factor)),
    norm,
    isEstimate: basis.size < matrix.columns,
  };
}
