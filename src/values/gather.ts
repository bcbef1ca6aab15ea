// Pieces in any layout to row-major bytes. A unit is a value, or a GGUF block of values.
import { ScopeError } from '../model/errors';
import { countOf, rowMajorStrides, type Box, type Piece } from '../model/tensor';
import { dot, intersect, windowsOf } from './boxes';
import { stridesOf } from './pieces';
import { NEAR_BYTES, readRanges, type ByteRange } from './ranges';
import { copyStrided, reachOf, simplify, type Axis } from './strided';
import type { Origin } from '../model/origin';

const MiB = 2 ** 20;
const SLAB_BYTES = MiB;
const WINDOW_BYTES = 16 * MiB;
/** Each window of a transposed tensor may cost a pass over all of it, so they are few. */
const TRANSPOSED_WINDOW_BYTES = 64 * MiB;

export type ReadWatcher = (origin: Origin, offset: number, bytes: Uint8Array) => void;

const watchers = new WeakMap<AbortSignal, ReadWatcher | undefined>();

/** Shows the stored bytes that are read under a job's signal, through however many operations. */
export const watchReads = (signal: AbortSignal, watcher: ReadWatcher | undefined): void =>
  void watchers.set(signal, watcher);

/** Bytes that are read together, and the copy that takes their units to `target` in the window. */
interface Slab extends ByteRange {
  readonly axes: readonly Axis[];
  readonly target: number;
}

/** The copy of `part`, which lies within both, from a piece to a window. */
function copyOf(piece: Piece, part: Box, window: Box, unitBytes: number): Slab {
  const from = stridesOf(piece);
  const to = rowMajorStrides(window.shape);
  const axes = simplify(part.shape.map((size, at) => ({ size, from: from[at]!, to: to[at]! })));
  const within = ({ start }: Box): number[] => part.start.map((at, axis) => at - start[axis]!);
  return {
    offset: piece.offset + dot(within(piece), from) * unitBytes,
    length: reachOf(axes) * unitBytes,
    axes,
    target: dot(within(window), to) * unitBytes,
  };
}

const isUnbroken = ({ axes }: Slab): boolean =>
  axes.every(({ from, to }) => from === 1 && to === 1);

/** Cuts a copy until each part is one plain run, or small and without wide gaps. */
function* slabsOf(copy: Slab, unitBytes: number): Generator<Slab> {
  const [outer, ...inner] = copy.axes;
  const hasGap = copy.axes.some(
    ({ from }, at) => (from - reachOf(copy.axes.slice(at + 1))) * unitBytes > NEAR_BYTES,
  );
  if (!outer || isUnbroken(copy) || (copy.length <= SLAB_BYTES && !hasGap)) {
    yield copy;
    return;
  }
  const fitting = Math.floor((SLAB_BYTES / unitBytes - reachOf(inner)) / outer.from) + 1;
  const step = hasGap ? 1 : Math.max(1, fitting);
  for (let index = 0; index < outer.size; index += step) {
    const size = Math.min(step, outer.size - index);
    const axes = size > 1 ? [{ ...outer, size }, ...inner] : inner;
    const offset = copy.offset + index * outer.from * unitBytes;
    const target = copy.target + index * outer.to * unitBytes;
    yield* slabsOf({ offset, length: reachOf(axes) * unitBytes, axes, target }, unitBytes);
  }
}

async function fillWindow(
  bytes: Uint8Array,
  window: Box,
  pieces: readonly Piece[],
  unitBytes: number,
  signal?: AbortSignal,
): Promise<void> {
  const watcher = signal && watchers.get(signal);
  let filled = 0;
  for (const piece of pieces) {
    const part = intersect(piece, window);
    if (!part) continue;
    filled += countOf(part.shape);
    const copy = copyOf(piece, part, window, unitBytes);
    const slabs = [...slabsOf(copy, unitBytes)];
    let scratch: Uint8Array | undefined;
    for await (const fragment of readRanges(piece.origin, slabs, signal)) {
      const { range: slab, at } = fragment;
      watcher?.(piece.origin, slab.offset + at, fragment.bytes);
      if (isUnbroken(slab)) {
        bytes.set(fragment.bytes, slab.target + at);
        continue;
      }
      scratch ??= new Uint8Array(Math.min(copy.length, SLAB_BYTES));
      scratch.set(fragment.bytes, at);
      if (at + fragment.bytes.length < slab.length) continue;
      const source = scratch.subarray(0, slab.length);
      copyStrided(source, bytes.subarray(slab.target), slab.axes, unitBytes);
    }
  }
  if (filled !== countOf(window.shape)) {
    throw new ScopeError('malformed', 'Its stored pieces overlap or leave a part of it out.');
  }
}

function isTransposed(piece: Piece): boolean {
  const steps = stridesOf(piece).filter((stride, axis) => stride > 0 && piece.shape[axis]! > 1);
  return steps.some((stride, axis) => stride < (steps[axis + 1] ?? 0));
}

/** Where the box is long runs of stored bytes end to end, as chunks of whole rows are, it needs no copy. */
function longRunsOf(
  pieces: readonly Piece[],
  box: Box,
  unitBytes: number,
): (Slab & { readonly origin: Origin })[] | undefined {
  const bytes = countOf(box.shape) * unitBytes;
  if (bytes <= pieces.length * SLAB_BYTES) return undefined;
  const runs = pieces.map((piece) => ({
    ...copyOf(piece, intersect(piece, box)!, box, unitBytes),
    origin: piece.origin,
  }));
  let end = 0;
  for (const run of runs) {
    if (!isUnbroken(run) || run.target !== end) return undefined;
    end += run.length;
  }
  return end === bytes ? runs : undefined;
}

/** The units of a box, which is not empty, in chunks of any length. Each is valid until the next. */
export async function* gather(
  allPieces: readonly Piece[],
  box: Box,
  unitBytes: number,
  signal?: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const pieces = allPieces.filter((piece) => intersect(piece, box));
  const runs = longRunsOf(pieces, box, unitBytes);
  if (runs) {
    const watcher = signal && watchers.get(signal);
    for (const run of runs) {
      for await (const { at, bytes } of readRanges(run.origin, [run], signal)) {
        watcher?.(run.origin, run.offset + at, bytes);
        yield bytes;
      }
    }
    return;
  }
  const windowBytes = pieces.some(isTransposed) ? TRANSPOSED_WINDOW_BYTES : WINDOW_BYTES;
  const most = Math.min(countOf(box.shape), Math.floor(windowBytes / unitBytes));
  const buffer = new Uint8Array(most * unitBytes);
  for (const window of windowsOf(box, most)) {
    signal?.throwIfAborted();
    const bytes = buffer.subarray(0, countOf(window.shape) * unitBytes);
    await fillWindow(bytes, window, pieces, unitBytes, signal);
    yield bytes;
  }
}
