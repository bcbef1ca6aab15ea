import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Statistics } from '../../model/measurements';
import { denseValues, type Tensor } from '../../model/tensor';
import { DELTAS, pack, STATISTICS, unpack } from './measurements';
import { packTensors, tensorUnpacker } from './tensors';

const figure = fc.option(fc.double());
const count = fc.maxSafeNat();

const statistics = fc.record(
  {
    nan: count,
    posInf: count,
    negInf: count,
    zeros: count,
    min: figure,
    max: figure,
    mean: figure,
    std: figure,
    l2: figure,
    head: fc.array(fc.oneof(fc.double(), fc.bigInt()), { maxLength: 8 }),
    sample: fc.float32Array({ maxLength: 64 }),
    typical: fc.double(),
    withheld: fc.boolean(),
    outliers: fc.record({ count, isExact: fc.boolean() }),
  },
  { requiredKeys: ['nan', 'posInf', 'negInf', 'zeros', 'min', 'max', 'mean', 'std', 'l2', 'head'] },
);

const delta = fc.record(
  {
    changedElements: count,
    maxAbs: figure,
    relL2: figure,
    cosine: figure,
    distance: fc.double(),
    normBefore: fc.double(),
    stillRows: count,
    relation: fc.constantFrom('rounding' as const, 'changed' as const),
    factor: fc.double(),
  },
  { requiredKeys: ['changedElements', 'maxAbs', 'relL2', 'cosine', 'distance', 'normBefore'] },
);

const someOf = <Value>(value: fc.Arbitrary<Value>) =>
  fc.array(fc.option(value, { nil: undefined }));

test('measurements come through packing as they were', () => {
  fc.assert(
    fc.property(someOf<Statistics>(statistics), someOf(delta), (figures, deltas) => {
      expect(unpack(STATISTICS, structuredClone(pack(STATISTICS, figures)))).toEqual(figures);
      expect(unpack(DELTAS, structuredClone(pack(DELTAS, deltas)))).toEqual(deltas);
    }),
    { seed: 1 },
  );
});

const ORIGINS = ['a', 'b'].map((id) => ({ kind: 'zeros', id, size: 2 ** 40 }) as const);

const tensor = fc
  .record({
    id: fc.string(),
    name: fc.string({ unit: fc.constantFrom('a', '.', '\0', 'é', '\ud800') }),
    dtype: fc.constantFrom('f32' as const, 'bf16' as const),
    shape: fc.array(fc.nat(2), { maxLength: 2 }),
    role: fc.constantFrom('weight' as const, 'optimizer' as const),
    origin: fc.constantFrom(...ORIGINS),
    offset: count,
    oddity: fc.nat(8),
  })
  .map(({ origin, offset, oddity, ...listed }): Tensor => {
    const strides = oddity === 0 ? listed.shape : undefined;
    const values = denseValues(listed.dtype, listed.shape, { origin, offset, strides });
    if (oddity === 1) return { ...listed, values: { ...values, bigEndian: true } };
    if (oddity === 2) return { ...listed, values: { kind: 'absent', reason: 'meta' } };
    return { ...listed, values, alias: oddity === 3 ? 'other' : undefined };
  });

test('tensors come through packing as they were, and stay so when spread or cloned', () => {
  fc.assert(
    fc.property(fc.array(tensor), (tensors) => {
      const unpacked = tensorUnpacker()(structuredClone(packTensors(tensors)));
      expect(unpacked.map((it) => ({ ...it }))).toEqual(tensors);
      expect(structuredClone(unpacked)).toEqual(tensors);
    }),
    { seed: 1 },
  );
});
