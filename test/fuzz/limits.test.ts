import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../src/model/limits';
import { catalogOf, filesOf } from '../support/catalog';
import { ROOT } from '../support/fixtures';
import { BOMBS } from './bombs';
import { guardedOpener } from './opener';

/** A browser gives a worker a heap of 2 to 4 GiB. The seconds are a watchdog's, and no measure of speed. */
const CAPS = { heapMiB: 1536, growthMiB: 2560, seconds: 40 };

const opener = await guardedOpener();
afterAll(opener.close);

const figureOf = (limit: string) =>
  LIMITS[limit as keyof typeof LIMITS].max.toLocaleString('en-US');

describe.each(Object.entries(BOMBS))('the limit of %s is named', (limit, bombs) => {
  test.each(Object.entries(bombs))('for %s', { timeout: 600_000 }, async (_, bomb) => {
    const made = bomb();
    const [opened] = await opener.open([made instanceof Uint8Array ? { file: made } : made], CAPS);
    const { of } = LIMITS[limit as keyof typeof LIMITS];
    expect(opened!.messages).toEqual([
      expect.stringContaining(`limit of ${figureOf(limit)} ${of}`),
    ]);
  });
});

test('gzip is stopped at the limit of decompressed bytes, here lowered', async () => {
  const limit = LIMITS.decompressedBytes as { max: number };
  const { max } = limit;
  onTestFinished(() => void (limit.max = max));
  limit.max = 10_000;
  const { errors } = await catalogOf(await filesOf('rust-exec-json-gzip'));
  expect(errors).toMatchObject([
    { kind: 'limit', message: expect.stringContaining('10,000 decompressed') },
  ]);
});

test.each(Object.entries(LIMITS))('the manual states the limit of %s', (limit, { of }) => {
  const lines = readFileSync(join(ROOT, 'docs/reference/limits.md'), 'utf8').split('\n');
  expect(
    lines.find((line) => line.startsWith('|') && line.includes(`${figureOf(limit)} ${of}`)),
  ).toBeDefined();
});
