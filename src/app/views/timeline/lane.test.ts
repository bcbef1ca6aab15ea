// @vitest-environment jsdom
import { expect, test } from 'vitest';
import { restoringArcs } from './lane';

const laneOf = (bases, links) => ({
  stops: Object.entries(bases).map(([place, deltaFrom]) => ({
    place: Number(place),
    checkpoint: { entry: { deltaFrom } },
  })),
  arcs: links.map(([from, to]) => ({ from, to, label: '' })),
});
const chainOf = (lane, selected) => [...restoringArcs(lane, selected)].map(({ to }) => to);

test('the chain that restores a version stops at the last full checkpoint', () => {
  const lane = laneOf({ 1: null, 2: 1, 3: null, 4: 3, 5: 4 }, [
    [1, 2],
    [2, 3],
    [3, 4],
    [4, 5],
  ]);
  expect([0, 1, 2, 4, -1].map((stop) => chainOf(lane, stop))).toEqual([[], [2], [], [5, 4], []]);
});

test('a chain that runs in a circle ends', () => {
  expect(
    chainOf(
      laneOf({ 1: 2, 2: 1 }, [
        [1, 2],
        [2, 1],
      ]),
      0,
    ),
  ).toEqual([1, 2]);
});
