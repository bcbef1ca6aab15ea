import { pointerTo, reserve, sharedWasm } from '../bytes/wasm';
import { bytesFor, type BlockType, type DType } from '../model/dtypes';
import binary from './assembly/gguf?wasm';

type Decoders = Record<BlockType, (at: number, end: number, out: number, grid: number) => void>;

const STEP_VALUES = 2 ** 16;
const INPUT_BYTES = bytesFor('q8_0', STEP_VALUES);

const kernels = sharedWasm<Decoders>(binary, INPUT_BYTES + STEP_VALUES * 4);

/** Where each type's grid lies in the kernels' memory. */
const grids = new Map<string, number>();

/** Await this before decoding a type: some have tables that are loaded for them alone. */
export async function loadTablesOf(dtype: DType): Promise<void> {
  if (!/^iq[123]/.test(dtype) || grids.size > 0) return;
  const { default: tables } = await import('./gguf-grids.json');
  for (const [name, { levels, digits }] of Object.entries(tables)) {
    if (grids.has(name)) continue;
    const grid = reserve(digits.length);
    grid.set(Array.from(digits, (digit) => levels[Number(digit)]!));
    grids.set(name, grid.byteOffset);
  }
  grids.set('iq1_m', grids.get('iq1_s')!);
}

/** At most 65,536 values. */
export function decodeBlocks(dtype: BlockType, bytes: Uint8Array, out: Float32Array): void {
  const { exports, bytes: memory, room } = kernels();
  const at = pointerTo(bytes, room);
  const to = out.buffer === memory.buffer ? out.byteOffset : room + INPUT_BYTES;
  exports[dtype](at, at + bytes.length, to, grids.get(dtype) ?? 0);
  if (out.buffer !== memory.buffer) out.set(new Float32Array(memory.buffer, to, out.length));
}
