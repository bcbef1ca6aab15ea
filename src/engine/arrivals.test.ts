import { describe, expect, test } from 'vitest';
import { filesOf } from '../../test/support/catalog';
import { drifted, runOf, safetensorsOf } from '../../test/support/runs';
import { localPool } from '../../test/support/session';
import { blobOrigin } from '../bytes/blob';
import { checkpointsOf } from '../model/checkpoint';
import { Session } from './session';

const dropped = (files, lastModified = 1) =>
  Object.entries(files).map(([path, bytes]) => ({
    path,
    origin: blobOrigin(new File([bytes], path, { lastModified })),
  }));

/** Each drop is a day later than the last, unless it is a list of files already. */
async function afterDrops(...drops) {
  const session = new Session(localPool());
  for (const [day, files] of drops.entries()) {
    await session.open(Array.isArray(files) ? files : dropped(files, day));
    await session.scan();
  }
  const { catalog, diagnosis } = session.snapshot;
  const kinds = diagnosis.findings.map(({ kind }) => kind);
  return { session, catalog, kinds, checkpoints: checkpointsOf(catalog) };
}

const model = (distance) => safetensorsOf({ w: drifted(distance) });
const run = (...steps) => runOf(steps, (step) => ({ w: drifted(step / 100) }));
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 90\n`;

test('a folder dropped again is as it is now', async () => {
  const { checkpoints } = await afterDrops(dropped(run(1, 2, 3)), dropped(run(2, 3, 4)));
  expect(checkpoints.map(({ step }) => step)).toEqual([2, 3, 4]);
});

test.for([
  ['an LFS pointer', POINTER],
  ['a cut file', model(0).subarray(0, -4)],
])('a folder with %s is replaced by its repair', async ([, damaged]) => {
  const { catalog, checkpoints, kinds } = await afterDrops(
    { 'net/model.safetensors': damaged, 'net/config.json': '{"a": 1}' },
    { 'net/model.safetensors': model(0), 'net/config.json': '{"a": 1}' },
  );
  expect([catalog.errors, checkpoints.length, kinds]).toEqual([[], 1, []]);
});

test('a shard dropped by itself joins the model that lacks it', async () => {
  const all = Object.entries(await filesOf('safetensors-sharded'));
  const [path, shard] = all.find(([name]) => name.includes('00002-of'));
  const rest = all.filter(([name]) => name !== path).map(([name, it]) => [`net/${name}`, it]);
  expect((await afterDrops(Object.fromEntries(rest))).kinds).toContain('missing-shard');
  const mended = await afterDrops(Object.fromEntries(rest), { [path.split('/').at(-1)]: shard });
  expect(mended.checkpoints.map(({ problems }) => problems)).toEqual([[]]);
});

describe('another file of the same name', () => {
  test('stands after the first, under a label that says so, and keeps its path', async () => {
    const { catalog } = await afterDrops(
      ...[0, 1, 2].map((distance) => ({ 'model.safetensors': model(distance) })),
    );
    expect(catalog.runs[0].checkpoints.map(({ label, files }) => [label, ...files])).toEqual([
      ['model (opened first)', 'model.safetensors'],
      ['model (opened second)', 'model.safetensors'],
      ['model (opened third)', 'model.safetensors'],
    ]);
  });

  test('is read even with the same size and date', async () => {
    const { kinds, checkpoints } = await afterDrops(
      dropped({ 'model.safetensors': model(0) }),
      dropped({ 'model.safetensors': model(NaN) }),
    );
    expect([checkpoints.length, kinds]).toEqual([2, expect.arrayContaining(['non-finite'])]);
  });

  test('is read even where it differs only between the sampled bytes', async () => {
    const zeros = safetensorsOf({ w: Array.from({ length: 5e6 }, () => 1) });
    const spoiled = Buffer.from(zeros);
    spoiled.writeFloatLE(NaN, spoiled.length - 4);
    const { kinds } = await afterDrops(dropped({ 'a.st': zeros }), dropped({ 'a.st': spoiled }));
    expect(kinds).toContain('non-finite');
  });

  test('is not taken for the first because they share a config', async () => {
    const { checkpoints } = await afterDrops(
      ...[0, 1].map((at) => dropped({ 'config.json': '{"a": 1}', 'model.safetensors': model(at) })),
    );
    expect(checkpoints).toHaveLength(2);
  });

  test('closes by itself', async () => {
    const { session, checkpoints } = await afterDrops(
      ...[0, 1].map((distance) => ({ 'model.safetensors': model(distance) })),
    );
    await session.closeCheckpoint(checkpoints[0].id);
    expect(session.snapshot.inputs.map(({ batch }) => batch)).toEqual(['B']);
  });
});

test('an arrival leaves the earlier checkpoints and their measurements as they are', async () => {
  const { session, checkpoints } = await afterDrops(run(1, 2));
  const { revision } = session.store.current;
  await session.update({ arrivals: dropped(run(3)), young: [], deleted: [], renamed: [] });
  const { catalog, measurements } = await session.scan();
  const [first, second, third] = checkpointsOf(catalog);
  expect(first === checkpoints[0] && second === checkpoints[1]).toBe(true);
  for (const { key } of measurements.changesSince(revision))
    expect(key).toContain(third.tensors[0].id);
  expect(measurements.deltas.size).toBe(2);
});
