import type { ZeroRuns } from '../../model/measurements';
import type { ScanBlock } from './block';

/** Shorter runs are not looked for, so that only one value in this many has to be. */
const LONG_RUN = 32;

/** `ZeroRuns` of `length` values, but the long runs leave out those at either end, which may grow. */
export interface PartZeros extends Record<keyof ZeroRuns, number> {
  length: number;
}

export const noZeros = (length = 0): PartZeros => ({
  length,
  leading: 0,
  trailing: 0,
  longest: 0,
  longestAt: 0,
  inLongRuns: 0,
});

function addRun(zeros: PartZeros, at: number, length: number): void {
  if (length < LONG_RUN) return;
  zeros.inLongRuns += length;
  if (length > zeros.longest || (length === zeros.longest && at < zeros.longestAt)) {
    [zeros.longest, zeros.longestAt] = [length, at];
  }
}

/** `count` is how many of its values are zero. */
export function zerosOf(block: ScanBlock, count: number): PartZeros {
  const { length } = block;
  const zeros = noZeros(length);
  if (count === 0) return zeros;
  if (count === length) return { ...zeros, leading: length, trailing: length };
  while (block.at(zeros.leading) === 0) zeros.leading++;
  while (block.at(length - 1 - zeros.trailing) === 0) zeros.trailing++;
  if (count - zeros.leading - zeros.trailing < LONG_RUN) return zeros;
  const end = length - zeros.trailing;
  for (let at = zeros.leading; (at = block.nextZero(at + LONG_RUN, LONG_RUN)) < end;) {
    let from = at;
    while (block.at(from - 1) === 0) from--;
    while (block.at(at) === 0) at++;
    addRun(zeros, from, at - from);
  }
  return zeros;
}

/** Adds the values that follow. */
export function addZeros(total: PartZeros, part: PartZeros): void {
  const [wasZero, isZero] = [total.leading === total.length, part.leading === part.length];
  if (wasZero) total.leading += part.leading;
  else if (!isZero) addRun(total, total.length - total.trailing, total.trailing + part.leading);
  addRun(total, total.length + part.longestAt, part.longest);
  total.inLongRuns += part.inLongRuns - part.longest;
  total.trailing = isZero ? total.trailing + part.length : part.trailing;
  total.length += part.length;
}

export function zeroRunsFrom(parts: readonly PartZeros[]): ZeroRuns | undefined {
  const total = noZeros();
  for (const part of parts) addZeros(total, part);
  if (total.leading + total.trailing + total.longest === 0) return undefined;
  addRun(total, 0, total.leading);
  if (total.leading < total.length) addRun(total, total.length - total.trailing, total.trailing);
  const { length: _, ...runs } = total;
  return runs;
}
