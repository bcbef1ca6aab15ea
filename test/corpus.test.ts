import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { expectReport } from './support/expected';
import { FIXTURES } from './support/fixtures';
import { reportOf, scanCase } from './support/session';

const answerOf = (name: string) => join(FIXTURES, name, 'expected.json');

test.each(readdirSync(FIXTURES).filter((name) => existsSync(answerOf(name))))(
  '%s gives its known answer',
  async (name) => {
    expectReport(reportOf(await scanCase(name)), JSON.parse(readFileSync(answerOf(name), 'utf8')));
  },
);
