// The scalars of a TensorBoard event file: records with a length and checksums, each a protobuf.
import { PbfReader } from 'pbf';
import { maskedCrc32c } from '../../bytes/crc32c';
import { Cursor } from '../../bytes/cursor';
import type { ByteSource } from '../../bytes/source';
import type { DType } from '../../model/dtypes';
import { plural } from '../../model/wording';
import type { OpenContext } from '../format';
import { scalarFrom } from '../progress';
import { Curves, type Log } from './log';

const HEADER_BYTES = 12;
const CRC_BYTES = 4;
/** Longer records hold images or graphs, and are passed over unread. */
const LONGEST_RECORD = 2 ** 18;

/** How far past damage the next record is looked for. */
const LONGEST_GAP = 2 ** 24;

const DTYPES: Record<number, DType> = {
  1: 'f32',
  2: 'f64',
  3: 'i32',
  9: 'i64',
  14: 'bf16',
  19: 'f16',
};

interface StoredTensor {
  dtype?: DType;
  content?: Uint8Array;
  halves: number[];
  numbers: number[];
}

interface Value {
  tag: string;
  scalar?: number;
}

interface Event {
  time?: number;
  step: number;
  values: Value[];
}

function readTensor(field: number, tensor: StoredTensor, pbf: PbfReader): void {
  if (field === 1) tensor.dtype = DTYPES[pbf.readVarint()];
  else if (field === 4) tensor.content = pbf.readBytes();
  else if (field === 5) pbf.readPackedFloat(tensor.numbers);
  else if (field === 6) pbf.readPackedDouble(tensor.numbers);
  else if (field === 7 || field === 10) pbf.readPackedVarint(tensor.numbers, true);
  else if (field === 13) pbf.readPackedVarint(tensor.halves);
}

function scalarOf({ dtype, content, halves, numbers }: StoredTensor): number | undefined {
  if (!dtype) return undefined;
  if (numbers.length === 1) return numbers[0];
  const bytes = content ?? new Uint8Array(Uint16Array.from(halves).buffer);
  const scalar = scalarFrom(bytes, dtype);
  return scalar === undefined ? undefined : Number(scalar);
}

function readValue(field: number, value: Value, pbf: PbfReader): void {
  if (field === 1) value.tag = pbf.readString();
  else if (field === 2) value.scalar = pbf.readFloat();
  else if (field === 8)
    value.scalar = scalarOf(pbf.readMessage(readTensor, { halves: [], numbers: [] }));
}

function readSummary(field: number, values: Value[], pbf: PbfReader): void {
  if (field === 1) values.push(pbf.readMessage(readValue, { tag: '' }));
}

function readEvent(field: number, event: Event, pbf: PbfReader): void {
  if (field === 1) event.time = pbf.readDouble();
  else if (field === 2) event.step = pbf.readVarint(true);
  else if (field === 5) pbf.readMessage(readSummary, event.values);
}

function eventIn(record: Uint8Array): Event | undefined {
  try {
    return new PbfReader(record).readFields<Event>(readEvent, { step: 0, values: [] });
  } catch {
    return undefined;
  }
}

const u32At = (bytes: Uint8Array, at: number): number =>
  (bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0;

/** Whether bytes end in the checksum of those before it. */
const isIntact = (bytes: Uint8Array): boolean =>
  maskedCrc32c(bytes, 0, bytes.length - CRC_BYTES) === u32At(bytes, bytes.length - CRC_BYTES);

export async function readEvents(source: ByteSource, context: OpenContext): Promise<Log> {
  const cursor = new Cursor(source, context);
  const curves = new Curves();
  let startTime: number | undefined;
  let intactUpTo = 0;
  let damaged = 0;
  while (
    cursor.position + HEADER_BYTES <= source.size &&
    cursor.position < intactUpTo + LONGEST_GAP
  ) {
    const start = cursor.position;
    if (cursor.lacks(HEADER_BYTES)) await cursor.fill(HEADER_BYTES);
    const header = cursor.take(HEADER_BYTES);
    const length = u32At(header, 0) + CRC_BYTES;
    if (u32At(header, 4) > 0 || !isIntact(header) || cursor.position + length > source.size) {
      // After damage, the next record is found by its header's checksum.
      cursor.position = start + 1;
      continue;
    }
    if (start > intactUpTo) damaged++;
    intactUpTo = cursor.position + length;
    if (length > LONGEST_RECORD) {
      cursor.skip(length);
      continue;
    }
    if (cursor.lacks(length)) await cursor.fill(length);
    const record = cursor.take(length);
    const event = isIntact(record) ? eventIn(record.subarray(0, -CRC_BYTES)) : undefined;
    if (!event) {
      damaged++;
      continue;
    }
    startTime ??= event.time;
    for (const { tag, scalar } of event.values)
      if (scalar !== undefined && !tag.startsWith('_hparams_')) curves.add(tag, event.step, scalar);
  }
  if (cursor.position >= intactUpTo + LONGEST_GAP) damaged++;
  // Keras logs these against the epoch.
  const finished = curves
    .finish('step')
    .map((curve) =>
      /^epoch_(loss|learning_rate|\w*accuracy)$/.test(curve.name)
        ? { ...curve, unit: 'epoch' as const }
        : curve,
    );
  const damage =
    damaged > 0
      ? plural(damaged, 'damaged stretch', 'damaged stretches') + ' of records'
      : undefined;
  return { source: 'log', curves: finished, startTime, damage };
}
