import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { commandReport } from './support/command';
import { safetensorsOf, writeFiles } from './support/runs';

test('report --spectra adds a spectral norm and a stable rank to each matrix', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-spectra-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  // The singular values of the first are √45 and √5.
  const model = safetensorsOf({
    a: [
      [3, 0],
      [4, 5],
    ],
    b: [
      [NaN, 0],
      [0, 1],
    ],
    c: [1, 2],
  });
  const [path] = writeFiles(folder, { 'model.safetensors': model });
  const [a, b, c] = (await commandReport('--spectra', path)).checkpoints[0].tensors;
  expect(a).toMatchObject({
    spectralNorm: expect.closeTo(Math.sqrt(45), 4),
    stableRank: expect.closeTo(50 / 45, 4),
    spectrumEstimated: false,
  });
  expect(b).toMatchObject({ spectralNorm: null, stableRank: null });
  expect(c).not.toHaveProperty('spectralNorm');
});
