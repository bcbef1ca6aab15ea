import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bareGraph, RANDOM_RECORDS } from './random-records';
import { bytesOf, readDocument } from './reading';
import { chainCheckpoint, fxGraph, ipfrsCheckpoint, variant } from './rust-value';
import { ENCODINGS, jsonText, oxicode } from './writers';

test.each(Object.entries(RANDOM_RECORDS))(
  'a random %s gives one model in every encoding',
  (_, records) =>
    fc.assert(
      fc.asyncProperty(records, async ({ value, ...expected }) => {
        const model = await readDocument(jsonText(value));
        expect(model).toMatchObject({ ...expected, errors: [], generic: undefined });
        for (const [encoding, write] of Object.entries(ENCODINGS)) {
          expect(await readDocument(write(value)), encoding).toEqual(model);
        }
      }),
      { seed: 1, numRuns: 25 },
    ),
);

test('a random graph gives the same model in oxicode', () => {
  const wide = fxGraph(
    Array.from({ length: 300 }, () => variant('Input', 'x'.repeat(260))),
    [],
  );
  return fc.assert(
    fc.asyncProperty(bareGraph, async ({ value }) => {
      expect(await readDocument(oxicode(value))).toEqual(await readDocument(jsonText(value)));
    }),
    { seed: 1, numRuns: 50, examples: [[{ value: wide }]] },
  );
});

test.each(Object.entries(ENCODINGS))(
  'long tensors are exact across blocks and chunks as %s',
  async (_, write) => {
    const doubles = Float64Array.from(
      { length: 70_001 },
      (__, at) => Math.sin(at) * 10 ** ((at % 41) - 20),
    );
    const bytes = new Uint8Array(doubles.buffer, 0, 70_000);
    const rows = [doubles, doubles.toReversed()];
    const model = await readDocument(
      write([ipfrsCheckpoint(1, rows), chainCheckpoint(2, [bytes, bytes])]),
    );
    const read = model.checkpoints.flatMap(({ tensors }) => tensors);
    expect(
      [...rows, bytes, bytes].map((values, at) => bytesOf(values).equals(read[at].bytes)),
    ).toEqual([true, true, true, true]);
  },
);
