import fc from 'fast-check';
import { expect, test } from 'vitest';
import { patchBetween, patched, reusing } from './patch';

const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(0, 1, NaN, 'a', null),
    fc.array(tie('data'), { maxLength: 4 }),
    fc.array(fc.constantFrom(1, 2, NaN), { maxLength: 3 }).map((all) => Float64Array.from(all)),
    fc.array(fc.tuple(fc.nat(1), tie('data')), { maxLength: 2 }).map((all) => new Map(all)),
    fc
      .record({ id: fc.nat(2), name: fc.nat(2), more: tie('data') }, { requiredKeys: [] })
      .map((fields) => ({ ...fields })),
  ),
}));

test('a patch turns any data into any other, and there is none between equals', () => {
  fc.assert(
    fc.property(data, data, (before, after) => {
      expect(patched(before, structuredClone(patchBetween(before, after)))).toEqual(after);
      expect(patchBetween(before, structuredClone(before))).toBeUndefined();
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('what did not change is kept and does not travel, wherever it moved to', () => {
  const checkpoint = (id) => ({ id, tensors: [{ id: `tensor of ${id}` }] });
  const before = [{ name: 'run', all: ['a', 'c'].map(checkpoint), loss: Float64Array.of(7, 8) }];
  const after = [
    { name: 'renamed', all: ['a', 'b', 'c'].map(checkpoint), loss: Float64Array.of(7, 8, 9) },
  ];
  expect(reusing(before, after)[0].all[2]).toBe(before[0].all[1]);
  const sent = JSON.stringify(patchBetween(before, after));
  expect(sent.match(/tensor of .|[789]/g)).toEqual(['tensor of b', '9']);
});
