/** One axis of a copy. Both steps count units. */
export interface Axis {
  readonly size: number;
  readonly from: number;
  readonly to: number;
}

/** The same copy with the fewest axes, the one of the longest source step first. */
export function simplify(axes: readonly Axis[]): Axis[] {
  const merged: Axis[] = [];
  for (const axis of axes.filter(({ size }) => size > 1).toSorted((a, b) => b.from - a.from)) {
    const outer = merged.at(-1);
    if (outer?.from === axis.from * axis.size && outer.to === axis.to * axis.size) {
      merged[merged.length - 1] = { ...axis, size: outer.size * axis.size };
    } else merged.push(axis);
  }
  return merged;
}

/** How many units of the source lie from the first that is copied to the last. */
export const reachOf = (axes: readonly Axis[]): number =>
  axes.reduce((reach, { size, from }) => reach + (size - 1) * from, 1);

type Words = Uint8Array | Uint16Array | Uint32Array;

/** Shorter runs are copied faster by a loop than by `set`. */
const LONG_RUN = 32;

function copyWords(
  source: Words,
  target: Words,
  axes: readonly Axis[],
  depth: number,
  read: number,
  write: number,
): void {
  const { size, from, to } = axes[depth]!;
  if (depth < axes.length - 1) {
    for (let i = 0; i < size; i++) {
      copyWords(source, target, axes, depth + 1, read + i * from, write + i * to);
    }
  } else if (from === 1 && to === 1 && size >= LONG_RUN) {
    target.set(source.subarray(read, read + size), write);
  } else {
    for (let i = 0; i < size; i++) target[write + i * to] = source[read + i * from]!;
  }
}

/** Copies units from the start of `source` to the start of `target`, which are aligned to them. */
export function copyStrided(
  source: Uint8Array,
  target: Uint8Array,
  axes: readonly Axis[],
  unitBytes: number,
): void {
  const Words = unitBytes % 4 === 0 ? Uint32Array : unitBytes % 2 === 0 ? Uint16Array : Uint8Array;
  const wordsOf = ({ buffer, byteOffset, length }: Uint8Array): Words =>
    new Words(buffer as ArrayBuffer, byteOffset, length / Words.BYTES_PER_ELEMENT);
  const width = unitBytes / Words.BYTES_PER_ELEMENT;
  const inWords = simplify([
    ...axes.map(({ size, from, to }) => ({ size, from: from * width, to: to * width })),
    { size: width, from: 1, to: 1 },
  ]);
  // Writing in order is faster than reading in order, as the source is small enough for the cache.
  const ordered = inWords.toSorted((a, b) => b.to - a.to);
  if (ordered.length === 0) ordered.push({ size: 1, from: 1, to: 1 });
  copyWords(wordsOf(source), wordsOf(target), ordered, 0, 0, 0);
}
