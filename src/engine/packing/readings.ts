import type { Reading } from '../../measure/scan/batch';
import type { Delta, Statistics } from '../../model/measurements';
import { DELTAS, pack, STATISTICS, unpack, type Packed } from './measurements';

export interface PackedReadings {
  /** The part and the input of each, in turn. */
  readonly places: Uint32Array;
  readonly statistics: Packed<Statistics>;
  readonly deltas: Packed<Delta>;
  /** Those that are not finished, by their places in the list. */
  readonly others: ReadonlyMap<number, Reading>;
}

export function packReadings(readings: readonly Reading[]): PackedReadings {
  const places = new Uint32Array(2 * readings.length);
  const others = new Map<number, Reading>();
  for (const [at, reading] of readings.entries()) {
    [places[2 * at], places[2 * at + 1]] = [reading.part, reading.input];
    if (!reading.finished) others.set(at, reading);
  }
  const statistics = readings.map(({ finished }) => finished?.statistics);
  const deltas = readings.map(({ finished }) => finished?.delta);
  return { places, statistics: pack(STATISTICS, statistics), deltas: pack(DELTAS, deltas), others };
}

export function unpackReadings({ places, others, ...packed }: PackedReadings): Reading[] {
  const deltas = unpack(DELTAS, packed.deltas);
  return unpack(STATISTICS, packed.statistics).map(
    (statistics, at) =>
      others.get(at) ?? {
        part: places[2 * at]!,
        input: places[2 * at + 1]!,
        finished: { statistics, delta: deltas[at] },
      },
  );
}
