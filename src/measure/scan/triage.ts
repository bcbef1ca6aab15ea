// Finds the first checkpoint with a NaN long before a large run is measured in full.
import type { Run } from '../../model/checkpoint';
import { nonFiniteCount, statisticsOf } from '../../model/measurements';
import type { Chain, Measurements, Statistics } from '../../model/measurements';
import { byteSizeOf, type Tensor } from '../../model/tensor';
import type { ScanTask } from './tasks';

/** A few seconds of a local disk. A tensor and a remote byte count for what they cost in time. */
const LONG_SCAN_BYTES = 3 * 2 ** 30;
const BYTES_A_TENSOR = 16 * 2 ** 10;
const BYTES_A_REMOTE_BYTE = 32;

/** The share of the spoiled tensors' bytes that each step of the bisection reads. */
const PROBE_SHARE = 1 / 32;

export function isLongScan(tasks: readonly ScanTask[]): boolean {
  const costOf = ({ bytes, place, sources }: ScanTask): number =>
    bytes * (place?.origin.kind === 'url' ? BYTES_A_REMOTE_BYTE : 1) +
    sources.length * BYTES_A_TENSOR;
  return tasks.reduce((cost, task) => cost + costOf(task), 0) > LONG_SCAN_BYTES;
}

function smallestOf(chains: readonly Chain[]): Chain[] {
  const sized = chains.map((chain) => ({ chain, bytes: byteSizeOf(chain[0]!) }));
  let room = sized.reduce((sum, { bytes }) => sum + bytes, 0) * PROBE_SHARE;
  return sized
    .sort((a, b) => a.bytes - b.bytes)
    .filter(({ bytes }, at) => (room -= bytes) >= 0 || at === 0)
    .map(({ chain }) => chain);
}

/**
 * Yields tensors whose statistics are to be in `known` when it is resumed. At its end the newest
 * checkpoint is known, and its spoiled tensors at the first checkpoint that has one and the one before.
 */
export function* triage(
  { checkpoints }: Run,
  chains: readonly Chain[],
  known: Measurements,
): Generator<readonly Tensor[]> {
  if (checkpoints.length < 3) return;
  const newest = checkpoints.at(-1)!.tensors;
  yield newest;

  const has = (tensor: Tensor | undefined, count: (found: Statistics) => number): boolean => {
    const statistics = tensor && statisticsOf(known, tensor);
    return statistics !== undefined && count(statistics) > 0;
  };
  // Where there is a NaN, infinities are passed over: a mask holds them from the start.
  const nans = ({ nan }: Statistics): number => nan;
  const count = newest.some((tensor) => has(tensor, nans)) ? nans : nonFiniteCount;
  // A checkpoint's age is how many came after it.
  const tensorsAt = (age: number, of: readonly Chain[]): Tensor[] =>
    of.flatMap((chain) => chain.at(-1 - age) ?? []);
  const spoiledAt = (age: number, of: readonly Chain[]): Chain[] =>
    of.filter((chain) => has(chain.at(-1 - age), count));

  const spoiled = new Set(newest.filter((tensor) => has(tensor, count)));
  let suspects = chains.filter((chain) => spoiled.has(chain.at(-1)!));
  for (let bad = 0; suspects.length > 0; bad++) {
    const probe = smallestOf(suspects);
    for (let good = checkpoints.length; good - bad > 1;) {
      const age = (bad + good) >> 1;
      yield tensorsAt(age, probe);
      if (spoiledAt(age, probe).length > 0) bad = age;
      else good = age;
    }
    yield tensorsAt(bad + 1, suspects);
    const earlier = spoiledAt(bad + 1, suspects);
    if (earlier.length === 0) yield tensorsAt(bad, suspects);
    suspects = earlier;
  }
}
