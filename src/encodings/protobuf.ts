// Protocol Buffers, read forward so that long runs of bytes stay in the file.
import type { Cursor } from '../bytes/cursor';
import { textOf, viewOf } from '../bytes/view';
import { ScopeError, toScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import type { Exact } from '../model/measurements';
import type { Span } from '../model/origin';

/** It may reach past the end of a file that is cut. */
export interface Run extends Span {
  /** Only of a short run. */
  readonly content?: Uint8Array;
}

/**
 * `integers` are decoded, packed or not. A `run` is bytes or packed numbers, and its
 * numbers where they are not packed. A function gives the schema of a nested message.
 */
type Kind = 'text' | 'integers' | 'run' | (() => Schema<never>);

/** Any field may repeat, so each is a list. */
export type Schema<Message> = Record<
  number,
  readonly [name: [Message] extends [never] ? string : keyof Message & string, kind: Kind]
>;

const WIRE = { varint: 0, fixed64: 1, delimited: 2, fixed32: 5 };
const TAG_AND_NUMBER_BYTES = 20;
const KEPT_BYTES = 512;

const damaged = (): ScopeError =>
  new ScopeError('malformed', 'Its protobuf is damaged. Download or export it again.');

/** Signed, as an int64 is. */
function varint(cursor: Cursor): Exact {
  let value = 0;
  for (let shift = 0; shift < 49; shift += 7) {
    const byte = cursor.u8();
    value += (byte & 127) * 2 ** shift;
    if (byte < 128) return value;
  }
  let wide = BigInt(value);
  for (let shift = 49n; shift < 70n; shift += 7n) {
    const byte = cursor.u8();
    wide |= BigInt(byte & 127) << shift;
    if (byte >= 128) continue;
    const signed = BigInt.asIntN(64, wide);
    return Number.isSafeInteger(Number(signed)) ? Number(signed) : signed;
  }
  throw damaged();
}

function scalar(cursor: Cursor, wire: number, kind: Kind | undefined): Exact {
  if (wire === WIRE.varint) return varint(cursor);
  if (wire === WIRE.fixed32 && kind === 'integers') return cursor.u32();
  if (wire === WIRE.fixed32) return viewOf(cursor.take(4)).getFloat32(0, true);
  if (wire === WIRE.fixed64) return viewOf(cursor.take(8)).getFloat64(0, true);
  throw damaged();
}

export async function eachVarint(
  cursor: Cursor,
  end: number,
  take: (value: Exact) => void,
): Promise<void> {
  while (cursor.position < end) {
    if (cursor.lacks(TAG_AND_NUMBER_BYTES)) await cursor.fill(TAG_AND_NUMBER_BYTES);
    take(varint(cursor));
  }
}

class Reader {
  /** Where the file ends, by the lengths met so far. */
  promisedEnd = 0;
  private values = 0;

  constructor(private readonly cursor: Cursor) {}

  async fill(
    message: Record<string, unknown[]>,
    schema: Schema<never>,
    end: number,
    depth: number,
  ): Promise<void> {
    const { cursor } = this;
    checkLimit('nesting', depth);
    while (cursor.position < end) {
      if (cursor.lacks(TAG_AND_NUMBER_BYTES)) await cursor.fill(TAG_AND_NUMBER_BYTES);
      const tag = Number(varint(cursor));
      if (tag < 8 || tag >= 2 ** 31) throw damaged();
      const [name, kind] = schema[tag >> 3] ?? [];
      if ((tag & 7) !== WIRE.delimited) {
        const value = scalar(cursor, tag & 7, kind);
        if (name && (kind === 'integers' || kind === 'run')) this.add(message, name, value);
        continue;
      }
      const length = Number(varint(cursor));
      const offset = cursor.position;
      if (!Number.isSafeInteger(length) || length < 0 || (depth > 0 && offset + length > end))
        throw damaged();
      this.promisedEnd = Math.max(this.promisedEnd, offset + length);
      if (!name || !kind) cursor.skip(length);
      else if (typeof kind === 'function') {
        const inner = {};
        this.add(message, name, inner);
        await this.fill(inner, kind(), offset + length, depth + 1);
      } else if (kind === 'integers') {
        await eachVarint(cursor, offset + length, (value) => this.add(message, name, value));
      } else if (kind === 'text' || length <= KEPT_BYTES) {
        const bytes = cursor.lacks(length) ? await cursor.read(length) : cursor.take(length);
        const { origin } = cursor.source;
        this.add(
          message,
          name,
          kind === 'text' ? textOf(bytes) : { origin, offset, length, content: bytes.slice() },
        );
      } else {
        this.add(message, name, { origin: cursor.source.origin, offset, length });
        cursor.skip(length);
      }
    }
    if (cursor.position > end) throw damaged();
  }

  /** A message or a run counts twice, for the room that it takes. */
  private add(message: Record<string, unknown[]>, name: string, value: unknown): void {
    checkLimit('protobufValues', (this.values += typeof value === 'object' ? 2 : 1));
    // Most fields come once, and a push would make room for 17.
    const values = message[name];
    if (values) values.push(value);
    else message[name] = [value];
  }
}

/** Gives a reader of the messages that lie here and there in one file, which share a limit. */
export function readEmbedded(
  cursor: Cursor,
): <Message>(schema: Schema<Message>, place: Omit<Span, 'origin'>) => Promise<Message> {
  const reader = new Reader(cursor);
  return async <Message>(schema: Schema<Message>, { offset, length }: Omit<Span, 'origin'>) => {
    const message = {};
    cursor.position = offset;
    await reader.fill(message, schema, offset + length, 1);
    return message as Message;
  };
}

/** Of a file that is cut, it gives what came before the cut, and how many bytes are missing at the least. */
export async function readMessage<Message>(
  cursor: Cursor,
  schema: Schema<Message>,
): Promise<{ message: Message; missingBytes: number }> {
  const { size } = cursor.source;
  const reader = new Reader(cursor);
  const message = {};
  const missingBytes = await reader.fill(message, schema, size, 0).then(
    () => 0,
    (error: unknown) => {
      if (toScopeError(error).kind !== 'truncated') throw error;
      return Math.max(reader.promisedEnd - size, 1);
    },
  );
  return { message: message as Message, missingBytes };
}
