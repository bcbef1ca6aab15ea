// Opening without a scan, for tests of formats and of grouping.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { filesAt } from '../../src/cli/files';
import { openInputs } from '../../src/engine/opener';
import { assemble } from '../../src/catalog/assemble';
import type { InputFile } from '../../src/model/origin';
import { entriesOf, inputOf } from './fixtures';
import { inputFile, localPool } from './session';

export type Files = Record<string, Uint8Array | string>;

export const fixture = (name: string, path: string) => readFileSync(join(inputOf(name), path));

export const inputsOf = (files: Files) =>
  Object.entries(files).map(([path, data]) => inputFile(path, data as BlobPart));

export async function catalogOfInputs(inputs: InputFile[], pool = localPool()) {
  const options = { signal: new AbortController().signal, onProgress: () => undefined };
  const catalog = assemble(await openInputs(pool, inputs, inputs, options));
  return { ...catalog, checkpoints: catalog.runs.flatMap((run) => run.checkpoints) };
}

export const catalogOf = (files: Files) => catalogOfInputs(inputsOf(files));

/** A case's files, by the paths that they have when dropped. */
export async function filesOf(name: string): Promise<Record<string, Buffer>> {
  const inputs = await filesAt(entriesOf(name));
  return Object.fromEntries(inputs.map(({ path }) => [path, fixture(name, path)]));
}
