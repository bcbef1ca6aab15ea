import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { catalogOf, filesOf } from '../../../test/support/catalog';
import { anySeed, seeded } from '../../../test/support/random-tensors';
import { localPool } from '../../../test/support/session';
import { storedTensor } from '../../../test/support/tensors';
import { Scanner } from '../../engine/scanner';
import { tensorNamed } from '../../model/checkpoint';
import { ScopeError } from '../../model/errors';
import { MeasurementStore } from '../../model/measurement-store';
import { deltaOf } from '../../model/measurements';
import { countOf, hasValues, rowMajorStrides, unravel } from '../../model/tensor';
import { gatherBlocks } from '../../values/blocks';
import { dot, wholeOf } from '../../values/boxes';
import { readBlocks } from '../../values/read';
import { dequantised } from './dequantise';

const CASES = [
  'awq',
  'gptq',
  'gptq-bits',
  'bnb-nf4',
  'bnb-variants',
  'compressed-variants',
  'fp8-variants',
  'mxfp4',
].map((name) => `quant-${name}`);

const valuesOf = (tensor, box = wholeOf(tensor.shape)) =>
  gatherBlocks(readBlocks(tensor, { box }), countOf(box.shape));

async function opened(name, change = (_files) => {}) {
  const files = await filesOf(name);
  change(files);
  const [checkpoint] = (await catalogOf(files)).checkpoints;
  return { checkpoint, weights: checkpoint.tensors.filter(({ quantised }) => quantised) };
}

const pathOf = (files, ending) => Object.keys(files).find((path) => path.endsWith(ending));

const configured = (changes) => (files) => {
  const path = pathOf(files, '/config.json') ?? 'config.json';
  const config = JSON.parse(Buffer.from(files[path]).toString());
  Object.assign(config.quantization_config, changes);
  files[path] = Buffer.from(JSON.stringify(config));
};

test.each(CASES)('any box of a weight in %s holds what the whole has there', async (name) => {
  for (const weight of (await opened(name)).weights.slice(0, 5)) {
    const [whole, strides] = [await valuesOf(weight), rowMajorStrides(weight.shape)];
    await fc.assert(
      fc.asyncProperty(anySeed, async (seed) => {
        const random = seeded(seed);
        const start = weight.shape.map(random);
        const shape = weight.shape.map((size, axis) => 1 + random(size - start[axis]));
        const part = await valuesOf(weight, { start, shape });
        const isRight = (value, at) =>
          value === whole[dot(start, strides) + dot(unravel(at, shape), strides)];
        expect(part.every(isRight)).toBe(true);
      }),
      { seed: 1, numRuns: 8 },
    );
  }
});

test('the stored parts are not listed, and are found by name', async () => {
  const { checkpoint, weights } = await opened('quant-bnb-nf4');
  const [{ name, quantised }] = weights;
  expect(checkpoint.tensors.filter((tensor) => tensor.name.startsWith(name))).toHaveLength(1);
  expect(quantised.parts).toHaveLength(6);
  expect(tensorNamed(checkpoint, `${name}.codes`).dtype).toBe('u8');
});

describe('what is not decoded is named, and none of its bytes are measured', () => {
  test.each([
    ['quant-awq', 'gemv', configured({ version: 'gemv' })],
    ['quant-awq', 'hqq', configured({ quant_method: 'hqq' })],
    ['quant-gptq', 'marlin', configured({ checkpoint_format: 'marlin' })],
    ['quant-compressed-int4', 'aqlm', configured({ quant_method: 'aqlm' })],
    ['quant-gptq-v2', 'only its config tells', (files) => delete files['config.json']],
  ])('%s as %s', async (name, words, change) => {
    const [clean, { checkpoint, weights }] = [await opened(name), await opened(name, change)];
    expect(checkpoint.tensors.map((tensor) => tensor.name)).toEqual(
      clean.checkpoint.tensors.map((tensor) => tensor.name),
    );
    expect(weights.map(({ values }) => values.reason)).toEqual(
      clean.weights.map(() => expect.stringContaining(words)),
    );
  });
});

test('a cut spoils only the weights that have a part in it', async () => {
  const { checkpoint, weights } = await opened('quant-gptq-bits', (files) => {
    const path = pathOf(files, '00001-of-00002.safetensors');
    files[path] = files[path].subarray(0, -1);
  });
  expect(checkpoint.problems).toMatchObject([{ kind: 'truncated' }]);
  expect(weights.filter(hasValues)).toHaveLength(2);
  expect(weights.map(({ shape }) => shape)).toEqual(Array(3).fill([32, 96]));
});

test.each(CASES.filter((name) => /bits|variants/.test(name)))(
  '%s without a shard has no weight with wrong values',
  async (name) => {
    const clean = await opened(name);
    for (const shard of ['00001', '00002']) {
      const { checkpoint } = await opened(
        name,
        (files) => delete files[pathOf(files, `${shard}-of-00002.safetensors`)],
      );
      expect(checkpoint.problems[0].kind).toBe('missing-shard');
      for (const { name: weight } of clean.weights)
        expect(hasValues(tensorNamed(checkpoint, weight))).toBe(false);
    }
  },
);

test.each(CASES)(
  'parts of %s with other shapes and types give values or a reason',
  async (name) => {
    const { checkpoint, weights } = await opened(name);
    await fc.assert(
      fc.asyncProperty(anySeed, async (seed) => {
        const random = seeded(seed);
        const oneOf = (items) => items[random(items.length)];
        const { name: own, quantised } = oneOf(weights);
        const victim = oneOf(quantised.parts);
        const dtype = oneOf([
          victim.dtype,
          victim.dtype,
          'u8',
          'i32',
          'f64',
          'c64',
          'f8e5m2',
          'q8_0',
        ]);
        const sizes = victim.shape.map((size) => oneOf([size, size, size + 1, size * 2, 1, 0]));
        const shape = oneOf([sizes, sizes, sizes.slice(1), [1, ...sizes], sizes.toReversed()]);
        const bytes = new Uint8Array(countOf(shape) * 8).map(() => random(256));
        const parts = quantised.parts.map((part) => ({
          ...part,
          ...(part === victim && storedTensor(dtype, shape, bytes)),
          name: part.name === `${own}.codes` ? own : part.name,
        }));
        for (const weight of dequantised(parts, checkpoint.details).filter((it) => it.quantised)) {
          const found = await valuesOf(weight).catch((error) => error);
          if (found instanceof Error) expect(found).toBeInstanceOf(ScopeError);
          else expect(found).toHaveLength(countOf(weight.shape));
        }
      }),
      { seed: 2, numRuns: 150 },
    );
  },
);

describe('against its original, past a block and a part of the scan', () => {
  const [outputs, inputs, group] = [2056, 2176, 128];
  const codeAt = (input, output) => (input * 7 + output * 3 + (output >> 4)) & 15;
  const scaleAt = (input, output) => (1 + ((Math.floor(input / group) + output) % 5)) / 64;
  const named = (name, dtype, shape, data) => ({ ...storedTensor(dtype, shape, data), name });
  const codes = new Int32Array((inputs / 8) * outputs);
  const original = new Float32Array(outputs * inputs);
  for (let output = 0; output < outputs; output++) {
    for (let input = 0; input < inputs; input++) {
      codes[(input >> 3) * outputs + output] |= codeAt(input, output) << ((input & 7) * 4);
      original[output * inputs + input] =
        (codeAt(input, output) - 8 + 0.25) * scaleAt(input, output);
    }
  }
  const scales = new Float32Array((inputs / group) * outputs).map((_, at) =>
    scaleAt(Math.floor(at / outputs) * group, at % outputs),
  );
  const [weight] = dequantised(
    [
      named('p.qweight', 'i32', [inputs / 8, outputs], codes),
      named(
        'p.qzeros',
        'i32',
        [inputs / group, outputs / 8],
        new Int32Array(scales.length / 8).fill(0x77777777),
      ),
      named('p.scales', 'f32', [inputs / group, outputs], scales),
    ],
    new Map([['quantize_config.json', new Map([['group_size', group]])]]),
  );
  async function between(...chain) {
    const store = new MeasurementStore();
    await new Scanner(localPool(), store).measure([chain]);
    return deltaOf(store.current, ...chain);
  }

  test('it differs by rounding, whichever comes first', async () => {
    const base = storedTensor('f32', [outputs, inputs], original);
    for (const delta of [await between(base, weight), await between(weight, base)]) {
      expect(delta).toMatchObject({
        relation: 'rounding',
        maxAbs: 5 / 256,
        changedElements: original.length,
      });
    }
  });

  test('one value that is a whole step off is a change', async () => {
    const base = storedTensor('f32', [outputs, inputs], original.with(0, original[0] + 1 / 64));
    expect((await between(base, weight)).relation).toBe('changed');
  });
});
