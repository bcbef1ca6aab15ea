// Walks a batch through its run, one checkpoint at a time, so that each byte is read once and what
// is held does not grow with the number of checkpoints.
import { checkRange } from '../../bytes/source';
import { bufferPool } from '../../bytes/wasm';
import { DTYPES, bytesFor } from '../../model/dtypes';
import { isCancelled, toScopeError } from '../../model/errors';
import type { Exact } from '../../model/measurements';
import type { Origin } from '../../model/origin';
import { countOf } from '../../model/tensor';
import { BLOCK_VALUES } from '../../values/blocks';
import { watchReads } from '../../values/gather';
import { loadTablesOf } from '../../values/gguf-blocks';
import { readRanges } from '../../values/ranges';
import { exactAt, readBlocks, readRange, readStored, storedTypeOf } from '../../values/read';
import type { Readable } from '../../values/read';
import { BlockCutter } from '../../values/units';
import { HEAD_VALUES, type Contiguous, type Part, type Reading } from './batch';
import { InputScan, PartScan } from './input-scan';
import type { Rounded } from './rounding';
import { HELD_BYTES, heldMemory } from './simd';

export interface WalkContext {
  readonly signal: AbortSignal;
  yieldIfDue(): Promise<void>;
  report(reading: Reading): void;
}

interface InputRange extends Contiguous {
  readonly length: number;
  readonly scan: InputScan;
}

function failureOf(error: unknown): string {
  if (isCancelled(error)) throw error;
  return toScopeError(error).message;
}

async function readHead(tensor: Readable, signal: AbortSignal): Promise<Exact[]> {
  const head: Exact[] = [];
  const count = Math.min(countOf(tensor.shape), HEAD_VALUES);
  for await (const block of readRange(tensor, 0, count, signal)) {
    head.push(...Array.from(block.values, (_, at) => exactAt(block, at)));
  }
  return head;
}

/** How far quantising may have moved each value of a part. Only the scales are read for it. */
async function readSteps(
  sides: readonly Rounded[],
  { box, count }: Part,
  signal: AbortSignal,
): Promise<Float32Array | undefined> {
  let steps: Float32Array | undefined;
  for (const { step } of sides.flatMap(({ bound }) => bound ?? [])) {
    steps ??= new Float32Array(count);
    for await (const { start, values } of readBlocks(step, { box, signal })) {
      for (let at = 0; at < values.length; at++) steps[start + at]! += Math.abs(values[at]!);
    }
  }
  return steps;
}

async function scanBox(scan: InputScan, tensor: Readable, context: WalkContext): Promise<void> {
  const options = { box: scan.partScan.part.box, signal: context.signal };
  const dtype = storedTypeOf(tensor);
  watchReads(context.signal, scan.crcs?.add.bind(scan.crcs));
  try {
    for await (const block of dtype ? readStored(tensor, options) : readBlocks(tensor, options)) {
      if ('bytes' in block) scan.takeStored(dtype!, block.bytes);
      else scan.takeFloats(block.values);
      await context.yieldIfDue();
    }
  } finally {
    watchReads(context.signal, undefined);
  }
}

/** For a block of the widest type. Copied here once, it serves both the CRC and the sums. */
const leaseBlock = bufferPool(BLOCK_VALUES * 16, 2);

/** Reads the ranges of one origin in the order in which they lie. */
async function scanRanges(
  origin: Origin,
  ranges: InputRange[],
  context: WalkContext,
): Promise<void> {
  ranges.sort((a, b) => a.offset - b.offset);
  const room = leaseBlock();
  const cutter = new BlockCutter(room.bytes);
  let [finished, offset] = [0, 0];
  try {
    for await (const { range, at, bytes } of readRanges(origin, ranges, context.signal)) {
      const { scan, dtype, length } = range;
      const { blockBytes, blockValues } = DTYPES[dtype];
      if (at === 0) {
        cutter.begin(length / blockBytes, BLOCK_VALUES / blockValues, blockBytes);
        ({ offset } = range);
      }
      for (const block of cutter.cut(bytes)) {
        scan.crcs?.add(origin, offset, block);
        scan.takeStored(dtype, block);
        offset += block.length;
      }
      if (at + bytes.length === length) {
        context.report(scan.finish());
        finished++;
      }
      await context.yieldIfDue();
    }
  } catch (error) {
    const failure = failureOf(error);
    for (const { scan } of ranges.slice(finished)) context.report(scan.fail(failure));
  } finally {
    room.release();
  }
}

async function scanInputs(scans: readonly InputScan[], context: WalkContext): Promise<void> {
  const origins = new Map<string, InputRange[]>();
  for (const scan of scans) {
    const { input } = scan;
    const { count } = scan.partScan.part;
    try {
      if (typeof input.head === 'object') scan.head = await readHead(input.head, context.signal);
      if (input.rounding)
        scan.steps = await readSteps(input.rounding, scan.partScan.part, context.signal);
      if ('tensor' in input) await scanBox(scan, input.tensor, context);
      else if (count > 0) {
        const { origin, offset, dtype } = input;
        const length = bytesFor(dtype, count);
        if (DTYPES[dtype].kind === 'block') await loadTablesOf(dtype);
        checkRange(origin.size, offset, length);
        if (!origins.has(origin.id)) origins.set(origin.id, []);
        origins.get(origin.id)!.push({ origin, offset, dtype, length, scan });
        continue;
      }
      context.report(scan.finish());
    } catch (error) {
      context.report(scan.fail(failureOf(error)));
    }
  }
  for (const ranges of origins.values()) await scanRanges(ranges[0]!.origin, ranges, context);
}

/** Takes parts through all their inputs, with their values held in `arena` as far as it reaches. */
async function walkTogether(
  scans: readonly PartScan[],
  arena: Uint8Array,
  context: WalkContext,
): Promise<void> {
  let used = 0;
  function allocate(length: number): Uint8Array {
    if (used + length > arena.length) return new Uint8Array(length);
    const bytes = arena.subarray(used, used + length);
    used += Math.ceil(length / 16) * 16;
    return bytes;
  }

  const depth = scans.reduce((most, { part }) => Math.max(most, part.inputs.length), 0);
  // Counted from the end, since tensors more often join a run than leave it.
  for (let left = depth; left > 0; left--) {
    const inputs = scans
      .filter(({ part }) => part.inputs.length >= left)
      .map((scan) => new InputScan(scan, scan.part.inputs.length - left, allocate));
    await scanInputs(inputs, context);
  }
}

/** One walk at a time holds its values where the kernels read them without a copy. */
let isHeldMemoryFree = true;

export async function walk(parts: readonly Part[], context: WalkContext): Promise<void> {
  const hasArena = isHeldMemoryFree && parts.some(({ heldBytes }) => heldBytes > 0);
  if (hasArena) isHeldMemoryFree = false;
  const arena = hasArena ? heldMemory() : new Uint8Array();
  try {
    // A batch that stays in one compressed stream may be too large to hold at once.
    let scans: PartScan[] = [];
    let held = 0;
    for (const [index, part] of parts.entries()) {
      if ((held += part.heldBytes) > HELD_BYTES) {
        await walkTogether(scans, arena, context);
        [scans, held] = [[], part.heldBytes];
      }
      scans.push(new PartScan(index, part));
    }
    await walkTogether(scans, arena, context);
  } finally {
    if (hasArena) isHeldMemoryFree = true;
  }
}
