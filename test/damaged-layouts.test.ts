// A part that is missing, cut or damaged spoils only the tensors in it, and is named.
import { describe, expect, test } from 'vitest';
import { hasValues } from '../src/model/tensor';
import { catalogOf, filesOf } from './support/catalog';

const cut = (bytes, share) => bytes.subarray(0, Math.floor(bytes.length * share));
const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 0x55, at, at + 1);

/** Opens a fixture after `change` has had the file that `pattern` finds. Undefined removes it. */
async function spoiled(name, pattern, change?) {
  const files = await filesOf(name);
  const path = Object.keys(files).find((one) => pattern.test(one))!;
  const changed = change?.(files[path]);
  if (changed) files[path] = changed;
  else delete files[path];
  const { checkpoints, errors } = await catalogOf(files);
  const { tensors, problems } = checkpoints.at(0) ?? { tensors: [], problems: [] };
  const named = (list) => list.map((tensor) => tensor.name).sort();
  return {
    file: path.split('/').at(-1)!,
    errors,
    problems,
    whole: named(tensors.filter(hasValues)),
    lost: named(tensors.filter((tensor) => !hasValues(tensor))),
  };
}

function expectNamed({ problems, file, errors }, kind) {
  expect(errors).toEqual([]);
  expect(problems[0]).toMatchObject({ kind, message: expect.stringContaining(file) });
}

describe('TensorFlow', () => {
  test('a missing data file', async () => {
    const found = await spoiled('tf-sliced', /data-00003/);
    expectNamed(found, 'missing-shard');
    expect([found.whole.length > 0, found.lost.length > 0]).toEqual([true, true]);
  });

  test('a cut data file', async () => {
    const found = await spoiled('tf-version-1', /data-/, (bytes) => bytes.subarray(0, -1));
    expectNamed(found, 'truncated');
    expect(found).toMatchObject({ whole: ['dense/kernel'], lost: ['words'] });
  });

  test.each([
    ['missing', undefined, /is missing/],
    ['cut', (bytes) => cut(bytes, 0.9), /truncated/],
    ['damaged', (bytes) => flipped(bytes, 30), /index is damaged/],
  ])('an index that is %s', async (_, change, message) => {
    const { errors } = await spoiled('tf-dtypes', /index$/, change);
    expect(errors).toMatchObject([
      { file: 'types.index', message: expect.stringMatching(message) },
    ]);
  });
});

describe('Keras', () => {
  test('a missing shard', async () => {
    const found = await spoiled('keras-sharded', /00002/);
    expectNamed(found, 'missing-shard');
    expect(found.whole).toEqual(expect.arrayContaining(['first/kernel', 'norm/moving_variance']));
  });

  test('a cut anywhere is a truncation, and what lies before it opens', async () => {
    const counts: number[] = [];
    for (let share = 0.02; share < 1; share += 0.04) {
      const found = await spoiled('keras-legacy-h5', /h5$/, (bytes) => cut(bytes, share));
      expect([...found.errors, ...found.problems][0].kind).toBe('truncated');
      counts.push(found.whole.length);
    }
    expect(counts).toEqual(counts.toSorted((a, b) => a - b));
    expect(counts.at(-1)).toBeGreaterThan(5);
  });
});

test.each(['safetensors-cnn', 'torch-state-dict', 'torch-legacy', 'numpy-c-order', 'keras-model'])(
  '%s, decoded as text and saved again, is named as that',
  async (name) => {
    const { errors } = await spoiled(name, /./, (bytes) => Buffer.from(bytes.toString('utf8')));
    expect(errors[0].message).toMatch(/conversion to text/);
  },
);
