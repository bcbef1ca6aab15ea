// The weights of `transformer` in the layouts of quantised models, with random codes.
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomLcg } from 'd3';
import { generated } from './harness';
import { MiB, transformer } from './weights';

const random = randomLcg(1);
const WIDTH = { U8: 1, I8: 1, I64: 8, F8_E4M3: 1, F16: 2, I32: 4, F32: 4 };

/** It is repeated for as long as its tensor is. */
type Stored = [name: string, dtype: keyof typeof WIDTH, shape: number[], pattern: Uint8Array];

const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer);
const countOf = (shape: number[]) => shape.reduce((count, size) => count * size, 1);

const CODES = new Uint8Array(1_000_003).map(() => random() * 256);
/** With no exponent of all ones, so with no NaN. */
const FP8_CODES = CODES.map((code) => code & 0xf7);
const EXPONENTS = CODES.map((code) => 118 + (code & 3));
const F16_SCALES = bytesOf(new Uint16Array(1009).map(() => 0x1c00 + random() * 1024));
const F32_SCALES = bytesOf(new Float32Array(1009).map(() => 0.01 + random() / 100));
const levels = (count: number) =>
  bytesOf(new Float32Array(count).map((_, code) => (2 * code) / (count - 1) - 1));

const LAYOUTS = {
  gptq: (layer, outputs, inputs) => [
    [`${layer}.qweight`, 'I32', [inputs / 8, outputs], CODES],
    [`${layer}.qzeros`, 'I32', [inputs / 128, outputs / 8], CODES],
    [`${layer}.scales`, 'F16', [inputs / 128, outputs], F16_SCALES],
  ],
  bitsandbytes(layer, outputs, inputs) {
    const [name, count] = [`${layer}.weight`, outputs * inputs];
    const nested = { nested_blocksize: 256, nested_offset: 0.05 };
    const state = Buffer.from(
      JSON.stringify({ shape: [outputs, inputs], blocksize: 64, ...nested }),
    );
    return [
      [name, 'U8', [count / 2, 1], CODES],
      [`${name}.absmax`, 'U8', [count / 64], CODES],
      [`${name}.nested_absmax`, 'F32', [Math.ceil(count / 64 / 256)], F32_SCALES],
      [`${name}.nested_quant_map`, 'F32', [256], levels(256)],
      [`${name}.quant_map`, 'F32', [16], levels(16)],
      [`${name}.quant_state.bitsandbytes__nf4`, 'U8', [state.length], state],
    ];
  },
  fp8: (layer, outputs, inputs) => [
    [`${layer}.weight`, 'F8_E4M3', [outputs, inputs], FP8_CODES],
    [`${layer}.weight_scale_inv`, 'F32', [outputs / 128, inputs / 128], F32_SCALES],
  ],
  awq: (layer, outputs, inputs) => [
    [`${layer}.qweight`, 'I32', [inputs, outputs / 8], CODES],
    [`${layer}.qzeros`, 'I32', [inputs / 128, outputs / 8], CODES],
    [`${layer}.scales`, 'F16', [inputs / 128, outputs], F16_SCALES],
  ],
  'compressed-tensors': (layer, outputs, inputs) => [
    [`${layer}.weight_packed`, 'I32', [outputs, inputs / 8], CODES],
    [`${layer}.weight_scale`, 'F16', [outputs, inputs / 128], F16_SCALES],
    [`${layer}.weight_shape`, 'I64', [2], u64(outputs, inputs)],
  ],
  mxfp4: (layer, outputs, inputs) => [
    [`${layer}_blocks`, 'U8', [1, outputs, inputs / 32, 16], CODES],
    [`${layer}_scales`, 'U8', [1, outputs, inputs / 32], EXPONENTS],
  ],
  int8: (layer, outputs, inputs) => [
    [`${layer}.weight`, 'I8', [outputs, inputs], CODES],
    [`${layer}.SCB`, 'F32', [outputs], F32_SCALES],
  ],
} satisfies Record<string, (layer: string, outputs: number, inputs: number) => Stored[]>;

export const METHODS = Object.keys(LAYOUTS) as (keyof typeof LAYOUTS)[];

/** The width of a model of seven billion parameters. */
const HIDDEN = 4096;

/** The matrices of a model that takes `bytes` in bf16. */
export const matricesOf = (bytes: number) =>
  transformer(bytes, 'BF16', HIDDEN).flatMap(({ name, shape: [rows, columns] }) =>
    columns ? { name, shape: [rows! - (rows! % 128), columns] } : [],
  );

function writeRepeated(
  path: string,
  header: Uint8Array,
  runs: [length: number, pattern: Uint8Array][],
) {
  const file = openSync(path, 'w');
  writeFileSync(file, header);
  for (const [length, short] of runs) {
    const pattern = Buffer.alloc(
      Math.ceil(Math.min(length, MiB) / short.length) * short.length,
      short,
    );
    for (let left = length; left > 0; left -= pattern.length)
      writeFileSync(file, pattern.subarray(0, left));
  }
  closeSync(file);
}

const u64 = (...numbers: number[]) => bytesOf(BigUint64Array.from(numbers, BigInt));
const u32 = (...numbers: number[]) => bytesOf(Uint32Array.from(numbers));

export const quantisedFolder = (method: (typeof METHODS)[number], bytes: number) =>
  generated(`${method}-of-${Math.round(bytes / MiB)}MiB`, (folder) => {
    const stored = matricesOf(bytes).flatMap(({ name, shape }): Stored[] =>
      LAYOUTS[method](name.replace(/\.weight$/, ''), shape[0]!, shape[1]!),
    );
    let end = 0;
    const entries = stored.map(([name, dtype, shape]) => [
      name,
      { dtype, shape, data_offsets: [end, (end += countOf(shape) * WIDTH[dtype])] },
    ]);
    const json = JSON.stringify(Object.fromEntries(entries));
    const header = Buffer.from(json.padEnd(Math.ceil(json.length / 8) * 8));
    mkdirSync(folder);
    writeRepeated(
      join(folder, 'model.safetensors'),
      Buffer.concat([u64(header.length), header]),
      stored.map(([, dtype, shape, pattern]) => [countOf(shape) * WIDTH[dtype], pattern]),
    );
    const quant_method = method === 'int8' ? 'bitsandbytes' : method;
    const config = { quantization_config: { quant_method, group_size: 128 } };
    writeFileSync(join(folder, 'config.json'), JSON.stringify(config));
  });

const Q4_K = { type: 12, values: 256, bytes: 144 };

export const q4kFile = (bytes: number) =>
  generated(`q4_k-of-${Math.round(bytes / MiB)}MiB.gguf`, (path) => {
    const matrices = matricesOf(bytes);
    const lengths = matrices.map(({ shape }) => (countOf(shape) / Q4_K.values) * Q4_K.bytes);
    let offset = 0;
    const header = Buffer.concat([
      Buffer.from('GGUF'),
      u32(3),
      u64(matrices.length, 0),
      ...matrices.flatMap(({ name, shape }, at) => [
        u64(name.length),
        Buffer.from(name),
        u32(2),
        u64(...shape.toReversed()),
        u32(Q4_K.type),
        u64((offset += lengths[at]!) - lengths[at]!),
      ]),
    ]);
    const blocks = CODES.slice(0, 6007 * Q4_K.bytes);
    for (let at = 0; at < blocks.length; at += Q4_K.bytes) blocks.set([0, 0x08, 0, 0x14], at);
    const padded = Buffer.concat([header], Math.ceil(header.length / 32) * 32);
    writeRepeated(
      path,
      padded,
      lengths.map((length) => [length, blocks]),
    );
  });
