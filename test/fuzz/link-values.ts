import { mutateBytes } from './mutate-bytes';
import { NAMES } from './mutate-values';
import type { Random } from './random';

const NUMBERS = '0 1 2 3 7 -1 -0 0.5 64 1e9 4294967296 9007199254740991 1e308 -1e308 5e-324'.split(
  ' ',
);
const WORDS = [
  ...NAMES,
  ...'NaN Infinity 0x10 all none nan-3 before-0 after-99999999999 0-4 2-1_0-9 -name log run: 2x? (((( *'.split(
    ' ',
  ),
];

/** A text of one of the shapes that parameters have, now and then damaged. */
export function valueOf(random: Random, words: readonly string[] = WORDS) {
  const several = (texts: readonly string[]) =>
    Array.from({ length: random.size(4) }, () => random.pick(texts));
  const text = random.pick([
    () => random.pick(NUMBERS),
    () => random.pick(words),
    () => several(NUMBERS).join('_'),
    () => several(NUMBERS).join('_'),
    () => JSON.stringify(several(random.oneIn(2) ? words : WORDS)),
  ])();
  return random.oneIn(5) ? mutateBytes(Buffer.from(text), random).toString() : text;
}
