import { readdirSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(import.meta.dirname, '../..');
export const FIXTURES = join(ROOT, 'test/fixtures');
export const COMMAND = join(ROOT, 'build/ckptscope.js');

/** The folder that holds what a user would drop. */
export const inputOf = (name: string) => join(FIXTURES, name, 'input');

/** The files and folders in it. */
export const entriesOf = (name: string) =>
  readdirSync(inputOf(name)).map((entry) => join(inputOf(name), entry));
