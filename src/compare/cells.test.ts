import { expect, test } from 'vitest';
import { cellsFor } from './cells';

const trackOf = (...names: (string | undefined)[]) => ({
  tensors: names.map((name) => name && { name }),
});
const nameAt = (tensors, index) => tensors[index].name;

test.for([0, Infinity])('cells read as a list of what was filled in, with room for %s', (most) => {
  const tracks = [trackOf('a0', 'a1', 'a2'), trackOf(undefined, 'b1', 'b2')];
  const cellsOf = cellsFor(tracks, nameAt, most);
  const [a, b] = [cellsOf(tracks[0], 0, ['a0', undefined]), cellsOf(tracks[1], 1)];
  a[2] = 'a2';
  b[1] = 'b1';
  expect([[...a], b.slice()]).toEqual([
    ['a0', undefined, 'a2'],
    [undefined, 'b1', undefined],
  ]);
  expect([b[-1], a[3], a.length, a.at(-1), b.findIndex(Boolean)]).toEqual([
    undefined,
    undefined,
    3,
    'a2',
    1,
  ]);
  expect(tracks[0].tensors[2]).toEqual({ name: 'a2' });
});
