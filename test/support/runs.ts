// Small runs with known answers, as safetensors files.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { safetensorsHeader } from './writers';

/** Flat lists are vectors, and lists of lists are matrices. */
export type Weights = Record<string, number[] | number[][]>;

export function safetensorsOf(weights: Weights, metadata?: Record<string, string>) {
  const header = safetensorsHeader(
    Object.entries(weights).map(([name, rows]) => [
      name,
      Array.isArray(rows[0]) ? [rows.length, rows[0].length] : [rows.length],
    ]),
    metadata,
  );
  const values = Float32Array.from(Object.values(weights).flat(2));
  return Buffer.concat([header, Buffer.from(values.buffer)]);
}

/** Four values that lie `distance` from where they began, relative to their size. */
export const drifted = (distance: number) => [1, -1, 1, -1].map((value) => value * (1 + distance));

/** The files of a run, by path. */
export const runOf = (steps: number[], weightsAt: (step: number) => Weights, folder = 'run') =>
  Object.fromEntries(
    steps.map((step) => [`${folder}/step_${step}.safetensors`, safetensorsOf(weightsAt(step))]),
  );

/** Gives the paths of what lies directly in the folder. */
export function writeFiles(folder: string, files: Record<string, Uint8Array>) {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  return [...new Set(Object.keys(files).map((path) => join(folder, path.split('/')[0]!)))];
}
