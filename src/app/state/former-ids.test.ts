import { expect, test } from 'vitest';
import { drifted, safetensorsOf } from '../../../test/support/runs';
import { inputFile, scanInputs } from '../../../test/support/session';
import { currentId } from './former-ids';
import { packFiles, unpackFiles } from '../../formats/summary/carried';

async function opened(...paths: string[]) {
  const files = paths.map((path, at) => inputFile(path, safetensorsOf({ w: drifted(at) })));
  return (await scanInputs(await unpackFiles(await packFiles(files, Infinity)))).catalog;
}

test('two files of one name in a link of version 1 keep their order and their ids', async () => {
  const catalog = await opened('model.safetensors', 'B/model.safetensors');
  const [{ checkpoints }] = catalog.runs;
  expect(checkpoints.map(({ label }) => label)).toEqual([
    'model (opened first)',
    'model (opened second)',
  ]);
  expect(['model', 'B'].map((id) => currentId(catalog, id))).toEqual(
    checkpoints.map(({ id }) => id),
  );
});

test('real folders keep their letters', async () => {
  const { runs } = await opened('A/model.safetensors', 'B/model.safetensors');
  expect(runs[0].checkpoints.map(({ label }) => label)).toEqual(['A', 'B']);
});
