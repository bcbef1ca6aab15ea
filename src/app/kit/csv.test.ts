import { expect, test } from 'vitest';
import { csvText } from './csv';

test('text that a spreadsheet would run stays text, and numbers stay numbers', () => {
  expect(csvText([['=1+1', '@SUM(A1)', '-x', 'a,"b"', -1.5, 2n ** 60n, null]])).toBe(
    `'=1+1,'@SUM(A1),'-x,"a,""b""",-1.5,1152921504606846976,\n`,
  );
});
