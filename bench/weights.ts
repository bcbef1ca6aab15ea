// Large safetensors files of bell-shaped values, written at the speed of the disk.
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomLcg, randomNormal } from 'd3';
import { generated } from './harness';

export const MiB = 2 ** 20;
export const GiB = 2 ** 30;

const WIDTH = { F32: 4, BF16: 2 };
type DType = keyof typeof WIDTH;

export interface Weight {
  name: string;
  shape: number[];
  /** Values to put in, by row-major position. */
  planted?: Record<number, number>;
}

const countOf = (shape: number[]) => shape.reduce((count, size) => count * size, 1);

/** A prime, so that the repeats of the noise never line up with rows. */
const NOISE_VALUES = 1_000_003;

const noise = (seed: number, deviation: number) =>
  new Float32Array(NOISE_VALUES).map(randomNormal.source(randomLcg(seed))(0, deviation));
const [start, drift] = [noise(1, 0.02), noise(2, 0.0005)];

function encode(values: Float32Array, dtype: DType) {
  if (dtype === 'F32') return Buffer.from(values.buffer);
  return Buffer.from(
    Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16).buffer,
  );
}

/** Each `step` moves every value a little further from those of step 0. */
export function writeWeights(path: string, weights: Weight[], dtype: DType = 'F32', step = 0) {
  const width = WIDTH[dtype];
  const pattern = encode(
    start.map((value, at) => value + step * drift[at]!),
    dtype,
  );
  let end = 0;
  const entries = weights.map(({ name, shape }) => [
    name,
    { dtype, shape, data_offsets: [end, (end += countOf(shape) * width)] },
  ]);
  const json = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);

  const file = openSync(path, 'w');
  writeFileSync(file, header);
  let cursor = 0;
  for (const { shape, planted = {} } of weights) {
    for (let at = 0, count = countOf(shape); at < count;) {
      const length = Math.min(count - at, NOISE_VALUES - cursor);
      const chunk = Buffer.from(pattern.subarray(cursor * width, (cursor + length) * width));
      for (const [position, value] of Object.entries(planted)) {
        const within = Number(position) - at;
        if (within < 0 || within >= length) continue;
        encode(Float32Array.of(value), dtype).copy(chunk, within * width);
      }
      writeFileSync(file, chunk);
      at += length;
      cursor = (cursor + length) % NOISE_VALUES;
    }
  }
  closeSync(file);
}

/** The tensors of a transformer of about `bytes`: an embedding table of an eighth, then layers. */
export function transformer(bytes: number, dtype: DType = 'F32', hidden = 1024): Weight[] {
  const layer = (index: number) =>
    Object.entries({
      'attention.qkv.weight': [3 * hidden, hidden],
      'attention.qkv.bias': [3 * hidden],
      'attention.out.weight': [hidden, hidden],
      'mlp.up.weight': [4 * hidden, hidden],
      'mlp.down.weight': [hidden, 4 * hidden],
      'norm.weight': [hidden],
    }).map(([name, shape]) => ({ name: `layers.${index}.${name}`, shape }));
  const values = bytes / WIDTH[dtype];
  const perLayer = layer(0).reduce((sum, { shape }) => sum + countOf(shape), 0);
  const layers = Math.floor((values * 7) / 8 / perLayer);
  const rows = Math.floor((values - layers * perLayer) / hidden);
  return [
    { name: 'embedding.weight', shape: [rows, hidden] },
    ...Array.from({ length: layers }, (_, index) => layer(index)).flat(),
  ];
}

export const modelFile = (bytes: number, dtype: DType = 'F32') =>
  generated(`model-${Math.round(bytes / MiB)}MiB-${dtype}.safetensors`, (path) =>
    writeWeights(path, transformer(bytes, dtype), dtype),
  );

/** A folder of `step_N.safetensors`. `weightsAt` gives the tensors of each checkpoint by its index. */
export const runFolder = (
  name: string,
  checkpoints: number,
  weightsAt: (index: number) => Weight[],
  dtype: DType = 'F32',
) =>
  generated(name, (folder) => {
    mkdirSync(folder);
    for (let index = 0; index < checkpoints; index++) {
      const path = join(folder, `step_${(index + 1) * 100}.safetensors`);
      writeWeights(path, weightsAt(index), dtype, index);
    }
  });
