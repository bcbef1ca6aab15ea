// A part that is missing, cut or damaged spoils only the tensors in it, and is named.
import { describe, expect, test } from 'vitest';
import { hasValues } from '../src/model/tensor';
import { catalogOf, filesOf, inputsOf } from './support/catalog';
import { reportOf, scanInputs } from './support/session';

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

describe('Orbax', () => {
  /** Only arrays of over a kilobyte lie outside the tree, and all in the largest file. */
  async function largestOf(name) {
    const files = Object.entries(await filesOf(name)).filter(([path]) => path.includes('_0/d/'));
    return new RegExp(files.sort(([, a], [, b]) => b.length - a.length)[0][0]);
  }

  test.each([
    ['missing-shard', undefined],
    ['truncated', (bytes) => cut(bytes, 0.1)],
  ])('a data file: %s', async (kind, change) => {
    const found = await spoiled(
      'orbax-uncompressed',
      await largestOf('orbax-uncompressed'),
      change,
    );
    expectNamed(found, kind);
    expect(found).toMatchObject({
      lost: ['kernel'],
      whole: ['a.b', 'flags', 'scale', 'small', 'step'],
    });
  });

  test.each([
    ['missing-shard', undefined],
    ['truncated', (bytes) => cut(bytes, 0.5)],
  ])('a chunk of its own: %s', async (kind, change) => {
    const found = await spoiled('orbax-zarr3-folders', /kernel\/c\/1\/0/, change);
    expect(found).toMatchObject({ lost: ['kernel'], problems: [{ kind, tensor: 'kernel' }] });
  });

  test.each([
    ['missing-shard', undefined],
    ['truncated', (bytes) => flipped(bytes, 20)],
  ])('the manifest: %s', async (kind, change) => {
    const found = await spoiled('orbax-uncompressed', /plain\/manifest/, change);
    expectNamed(found, kind);
    expect([found.whole.length, found.lost.length]).toEqual([0, 6]);
  });

  test('keys that are lost with a node are never taken for chunks left out', async () => {
    const files = await filesOf('orbax-deep-tree');
    const path = Object.keys(files).find((one) => files[one].includes('0cdb20de', 0, 'hex'))!;
    const first = files[path].indexOf('0cdb20de', 0, 'hex');
    const found = await spoiled('orbax-deep-tree', new RegExp(path), (bytes) =>
      flipped(bytes, first + 20),
    );
    expectNamed(found, 'truncated');
    expect(found.lost).not.toEqual([]);
  });

  test('a cut in a chunk that states no length shows in the scan', async () => {
    const files = await filesOf('orbax-no-ocdbt');
    const path = 'checkpoint_80/params.Dense_0.kernel/0.0';
    const { findings } = reportOf(
      await scanInputs(inputsOf({ ...files, [path]: cut(files[path], 0.9) })),
    );
    expect(findings).toMatchObject([{ kind: 'truncated', tensor: 'params/Dense_0/kernel' }]);
  });

  test('a description that was not copied', async () => {
    const found = await spoiled('orbax-zarr3-folders', /flags\/zarr/);
    expect(found).toMatchObject({ lost: ['flags'], problems: [{ kind: 'missing-shard' }] });
  });

  test('a codec that is not read is named', async () => {
    const files = await filesOf('orbax-zarr3-folders');
    const path = 'folders/flags/zarr.json';
    const { checkpoints } = await catalogOf({
      ...files,
      [path]: files[path].toString().replace('zstd', 'blosc'),
    });
    expect(checkpoints[0].tensors.find(({ name }) => name === 'flags')?.values).toMatchObject({
      reason: expect.stringContaining('blosc'),
    });
  });

  test('a save in a bucket that was never committed is refused', async () => {
    const { 'plain/commit_success.txt': _, ...files } = await filesOf('orbax-uncompressed');
    const header = 'plain/_CHECKPOINT_METADATA';
    const open = files[header].toString().replace(/(commit_timestamp_nsecs": )\d+/, '$1null');
    const { errors } = await catalogOf({ ...files, [header]: open });
    expect(errors).toMatchObject([{ file: 'plain', message: expect.stringMatching(/unfinished/) }]);
  });

  test('a manager’s metrics are the run’s series', async () => {
    const [{ series }] = (await catalogOf(await filesOf('orbax-items'))).runs;
    expect(series).toMatchObject([{ name: 'loss', kind: 'loss', steps: Float64Array.of(9, 100) }]);
  });
});

describe('Keras', () => {
  test('a missing shard', async () => {
    const found = await spoiled('keras-sharded', /00002/);
    expectNamed(found, 'missing-shard');
    expect(found.whole).toEqual(expect.arrayContaining(['first/kernel', 'norm/moving_variance']));
  });

  test('shards without their index are one checkpoint, and numbered saves are a run', async () => {
    const found = await spoiled('keras-sharded', /json$/);
    expectNamed(found, 'missing-shard');
    expect(found.whole).toHaveLength(8);
    const save = (await filesOf('keras-unzipped'))['model/model.weights.h5'];
    const { checkpoints } = await catalogOf({
      'model_00000.weights.h5': save,
      'model_00001.weights.h5': save,
    });
    expect(checkpoints.map(({ problems }) => problems)).toEqual([[], []]);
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

test('an Orbax save under an older version’s temporary name is refused as unfinished', async () => {
  const files = Object.entries(await filesOf('orbax-uncompressed')).map(([path, bytes]) => [
    path.replace('plain/', '60.orbax-checkpoint-tmp-1712345678/'),
    bytes,
  ]);
  const { checkpoints, errors } = await catalogOf(Object.fromEntries(files));
  expect([checkpoints, errors]).toMatchObject([
    [],
    [{ message: expect.stringContaining('unfinished') }],
  ]);
});
