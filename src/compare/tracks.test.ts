import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chainsOf, tracksOf } from './tracks';

const tensorOf = (name: string, shape = [2]) => ({ name, shape, values: { kind: 'dense' } });

const runOf = (...checkpoints: string[][]) => ({
  checkpoints: checkpoints.map((names) => ({
    tensors: names.map((name) => tensorOf(name)),
    details: new Map(),
  })),
});

const namesOf = (run, renames = []) =>
  tracksOf(run, renames).map(({ tensors }) => tensors.map((tensor) => tensor?.name ?? null));

test.each([
  ['fc.weight', 'module.fc.weight'],
  ['_orig_mod.module.fc.weight', 'fc.weight'],
  ['model/fc.weight', 'state_dict/module.fc.weight'],
  ['encoder.fc.weight', 'encoder._orig_mod.fc.weight'],
])('%s pairs with %s, and goes by the later name', (before, after) => {
  expect(tracksOf(runOf([before], [after]), [])).toMatchObject([{ name: after }]);
});

test.each([
  ['submodule.fc', 'subfc'],
  ['ema/model/fc', 'ema/fc'],
])('%s does not pair with %s', (before, after) => {
  expect(namesOf(runOf([before], [after]))).toHaveLength(2);
});

test('an equal name goes before a wrapped one, and a tie pairs nothing', () => {
  expect(namesOf(runOf(['a', 'module.a'], ['module.a']))).toContainEqual(['module.a', 'module.a']);
  expect(namesOf(runOf(['model/a', 'state_dict/a'], ['a']))).toHaveLength(3);
});

test('a rename rule pairs what is left over, and reads its texts literally', () => {
  const run = runOf(['enc.w', 'same'], ['$&.w', 'same']);
  expect(namesOf(run, [{ from: 'enc', to: '$&' }])).toEqual([
    ['enc.w', '$&.w'],
    ['same', 'same'],
  ]);
  expect(namesOf(runOf(['w'], ['base.w']), [{ from: '', to: 'base.' }])).toEqual([['w', 'base.w']]);
});

test('a late tensor stands beside its neighbour, and one that returns keeps its track', () => {
  expect(namesOf(runOf(['a', 'c'], ['a', 'b'], ['a', 'b', 'module.c']))).toEqual([
    ['a', 'a', 'a'],
    [null, 'b', 'b'],
    ['c', null, 'module.c'],
  ]);
});

test('a chain breaks at a gap, a new shape and missing values', () => {
  const [a, b, c, d, e] = [[2], [2], [3], [3], [3]].map((shape) => tensorOf('w', shape));
  const tensors = [
    a,
    b,
    c,
    { ...c, values: { kind: 'unreadable', reason: 'Cut off.' } },
    d,
    undefined,
    e,
  ];
  expect(chainsOf([{ name: 'w', tensors }])).toEqual([[a, b], [c], [d], [e]]);
});

test('every tensor lies on exactly one track, with its namesake of the checkpoint before', () => {
  const name = fc
    .tuple(
      fc.constantFrom('', 'module.', 'model/', 'model/_orig_mod.'),
      fc.constantFrom('a', 'b', 'c'),
    )
    .map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.array(fc.uniqueArray(name), { minLength: 1, maxLength: 6 }), (lists) => {
      const tracks = namesOf(runOf(...lists));
      for (const [at, names] of lists.entries()) {
        expect(tracks.flatMap((track) => track[at] ?? []).sort()).toEqual(names.toSorted());
        for (const track of tracks)
          if (lists[at - 1]?.includes(track[at])) expect(track[at - 1]).toBe(track[at]);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('tracks that are extended as checkpoints arrive equal those of the whole run', () => {
  const names = fc.shuffledSubarray(['a', 'b', 'module.c', 'd']);
  fc.assert(
    fc.property(fc.array(names, { minLength: 1 }), fc.nat(), (listings, cut) => {
      const run = runOf(...listings);
      const earlier = tracksOf(
        { checkpoints: run.checkpoints.slice(0, cut % listings.length) },
        [],
      );
      expect(tracksOf(run, [], earlier)).toEqual(tracksOf(run, []));
    }),
    { seed: 1 },
  );
});
