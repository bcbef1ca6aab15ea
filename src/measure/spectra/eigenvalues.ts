// The largest eigenvalues of a small symmetric matrix, without its eigenvectors.

interface Tridiagonal {
  readonly diagonal: readonly number[];
  /** The square of the entry left of each on the diagonal. */
  readonly besides: readonly number[];
}

/** By Householder reflections. Row `i` holds the entries up to the diagonal, and is overwritten. */
function tridiagonal(rows: readonly Float64Array[]): Tridiagonal {
  const besides = rows.map(() => 0);
  for (let last = rows.length - 1; last > 0; last--) {
    const u = rows[last]!.subarray(0, last);
    const square = (besides[last] = u.reduce((sum, value) => sum + value * value, 0));
    if (last === 1 || square === 0) continue;
    const length = u[last - 1]! < 0 ? -Math.sqrt(square) : Math.sqrt(square);
    const half = square + u[last - 1]! * length;
    u[last - 1]! += length;
    const p = new Float64Array(last);
    for (let i = 0; i < last; i++) {
      const [row, own] = [rows[i]!, u[i]! / half];
      let sum = row[i]! * u[i]!;
      for (let j = 0; j < i; j++) {
        sum += row[j]! * u[j]!;
        p[j]! += row[j]! * own;
      }
      p[i]! += sum / half;
    }
    const share = u.reduce((sum, value, i) => sum + value * p[i]!, 0) / (2 * half);
    for (let i = 0; i < last; i++) {
      const [row, ui, pi] = [rows[i]!, u[i]!, (p[i]! -= share * u[i]!)];
      for (let j = 0; j <= i; j++) row[j]! -= ui * p[j]! + pi * u[j]!;
    }
  }
  return { diagonal: rows.map((row, i) => row[i]!), besides };
}

/** How many eigenvalues lie above a bound, by Sturm's sequence. */
function countAbove({ diagonal, besides }: Tridiagonal, bound: number): number {
  let count = 0;
  for (let i = 0, pivot = 1; i < diagonal.length; i++) {
    pivot = diagonal[i]! - bound - besides[i]! / pivot || -Number.MIN_VALUE;
    if (pivot > 0) count++;
  }
  return count;
}

const HALVINGS = 48;

/** Of a positive semi-definite matrix, given as its lower triangle; the largest first. */
export function leadingEigenvalues(triangle: readonly Float64Array[], count: number): number[] {
  const matrix = tridiagonal(triangle.map((row) => row.slice()));
  const trace = matrix.diagonal.reduce((sum, value) => sum + Math.abs(value), 0);
  return Array.from({ length: Math.min(count, triangle.length) }, (_, rank) => {
    let [low, high] = [0, trace];
    for (let turn = 0; turn < HALVINGS; turn++) {
      const middle = (low + high) / 2;
      if (countAbove(matrix, middle) > rank) low = middle;
      else high = middle;
    }
    return low;
  });
}
