import { expect, test } from 'vitest';
import { endsOf, scaleFor } from './scales';

test.each([
  [
    [0.1, 2.345],
    ['0.1', '2.3'],
  ],
  [
    [0.2012, 0.2034],
    ['0.201', '0.203'],
  ],
  [[0.5, 0.5], ['0.5']],
])('the ends of an axis over %j read %j', (values, texts) => {
  expect(endsOf(scaleFor(values, [0, 1])).map(([, text]) => text)).toEqual(texts);
});
