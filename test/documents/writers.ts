// Writes a `Rust` value as rustc's Debug, serde_json, rmp-serde and oxicode do.
import { pack } from 'msgpackr';
import type { Rust } from './rust-value';

function floatText(value: number, single: boolean) {
  let shortest = value;
  for (let digits = 1; single && value !== 0 && digits <= 9; digits++) {
    shortest = Number(value.toPrecision(digits));
    if (Math.fround(shortest) === value) break;
  }
  const size = Math.abs(shortest);
  if (size !== 0 && (size < 1e-4 || size >= 1e16)) return shortest.toExponential().replace('+', '');
  return Number.isInteger(shortest)
    ? `${Object.is(shortest, -0) ? '-' : ''}${shortest}.0`
    : String(shortest);
}

const debugFloat = (value: number, single: boolean) =>
  Number.isFinite(value) ? floatText(value, single) : String(value).replace('Infinity', 'inf');

const ESCAPES = { '"': '\\"', '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t', '\0': '\\0' };
const debugString = (text: string) =>
  `"${text.replace(/["\\\p{C}]/gu, (c) => ESCAPES[c] ?? `\\u{${c.codePointAt(0)!.toString(16)}}`)}"`;

/** `indent` is given for `{:#?}`. */
export function debugText(value: Rust, indent?: string): string {
  const inner = indent === undefined ? undefined : `${indent}    `;
  const write = (item: Rust) => debugText(item, inner);
  function group(
    open: string,
    items: ArrayLike<unknown> & { join(by: string): string },
    close: string,
    pad = '',
  ) {
    if (items.length === 0) return open + close;
    if (inner === undefined) return open + pad + items.join(', ') + pad + close;
    return `${open}\n${inner}${items.join(`,\n${inner}`)},\n${indent}${close}`;
  }
  if (typeof value === 'string') return debugString(value);
  if (typeof value !== 'object') return String(value);
  if (value instanceof Uint8Array) return group('[', value, ']');
  if (ArrayBuffer.isView(value)) {
    return group(
      '[',
      Array.from(value, (each) => debugFloat(each, value instanceof Float32Array)),
      ']',
    );
  }
  if (Array.isArray(value)) return group('[', value.map(write), ']');
  if (value instanceof Map) {
    return group(
      '{',
      [...value].map(([key, item]) => `${debugString(key)}: ${write(item)}`),
      '}',
    );
  }
  switch (value.is) {
    case 'f32':
    case 'f64':
      return debugFloat(value.value, value.is === 'f32');
    case 'index':
      return `NodeIndex(${value.value})`;
    case 'option':
      return value.value === null ? 'None' : group('Some(', [write(value.value)], ')');
    case 'tuple':
      return group('(', value.items.map(write), ')');
    case 'variant':
      return value.items.length === 0
        ? value.name
        : group(`${value.name}(`, value.items.map(write), ')');
    case 'raw':
      return value.text;
    case 'numbered':
      return group(
        '{',
        value.items.map((item, at) => `${at}: ${write(item)}`),
        '}',
      );
    case 'either':
      return debugText(value.debug, indent);
    default: {
      const fields = Object.entries(value.fields).map(([key, item]) => `${key}: ${write(item)}`);
      return group(`${value.name} {`, fields, '}', ' ');
    }
  }
}

/** One level of a value in serde's data model. */
function lowered(value: Rust, positional: boolean) {
  if (typeof value !== 'object' || !('is' in value)) return value;
  switch (value.is) {
    case 'index':
      return value.value;
    case 'option':
      return value.value === null ? null : lowered(value.value, positional);
    case 'either':
      return lowered(value.serde, positional);
    case 'tuple':
      return value.items;
    case 'struct':
      return positional ? Object.values(value.fields) : new Map(Object.entries(value.fields));
    case 'struct variant':
      return new Map([[value.name, { ...value, is: 'struct' }]]);
    case 'variant':
      if (value.items.length === 0) return value.name;
      return new Map([[value.name, value.items.length === 1 ? value.items[0] : value.items]]);
    default:
      return value;
  }
}

const jsonFloat = (value: number, single: boolean) =>
  Number.isFinite(value) ? floatText(value, single) : 'null';

/** `indent` is given for `to_string_pretty`. */
export function jsonText(rust: Rust, indent?: string): string {
  const value = lowered(rust, false);
  const inner = indent === undefined ? undefined : `${indent}  `;
  const write = (item: Rust) => jsonText(item, inner);
  const group = (open: string, items, close: string) =>
    inner === undefined || items.length === 0
      ? open + items.join() + close
      : `${open}\n${inner}${items.join(`,\n${inner}`)}\n${indent}${close}`;
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (value instanceof Uint8Array) return group('[', value, ']');
  if (value instanceof Float32Array || value instanceof Float64Array) {
    return group(
      '[',
      Array.from(value, (each) => jsonFloat(each, value instanceof Float32Array)),
      ']',
    );
  }
  if (Array.isArray(value)) return group('[', value.map(write), ']');
  if (!(value instanceof Map)) return jsonFloat(value.value, value.is === 'f32');
  return group(
    '{',
    [...value].map(([key, item]) => `${JSON.stringify(key)}:${write(item)}`),
    '}',
  );
}

function header(length: number, short: number, long: number) {
  if (length < 16) return Buffer.of(short | length);
  const width = length < 2 ** 16 ? 2 : 4;
  const bytes = Buffer.alloc(1 + width, width === 2 ? long : long + 1);
  bytes.writeUIntBE(length, 1, width);
  return bytes;
}

function packedFloats(values: ArrayLike<number>, width: number) {
  const bytes = Buffer.alloc(values.length * (1 + width), width === 4 ? 0xca : 0xcb);
  for (let at = 0; at < values.length; at++) {
    bytes[width === 4 ? 'writeFloatBE' : 'writeDoubleBE'](values[at], at * (1 + width) + 1);
  }
  return bytes;
}

export function messagePack(root: Rust, { positional = false, bin = false } = {}) {
  function write(rust: Rust): Uint8Array[] {
    const value = lowered(rust, positional);
    if (value instanceof Uint8Array)
      return [Buffer.from(pack(bin ? Buffer.from(value) : [...value]))];
    if (typeof value === 'bigint')
      return [Buffer.from(`cf${value.toString(16).padStart(16, '0')}`, 'hex')];
    if (typeof value !== 'object' || value === null) return [Buffer.from(pack(value))];
    if (value instanceof Map)
      return [header(value.size, 0x80, 0xde), ...[...value].flat().flatMap(write)];
    if (Array.isArray(value)) return [header(value.length, 0x90, 0xdc), ...value.flatMap(write)];
    if ('is' in value) return [packedFloats([value.value], value.is === 'f32' ? 4 : 8)];
    return [header(value.length, 0x90, 0xdc), packedFloats(value, value.BYTES_PER_ELEMENT)];
  }
  return Buffer.concat(write(root));
}

const FX_NODES = ['Input', 'Call', 'Output', 'Conditional', 'Loop', 'Merge', 'GetAttr'];

/** Of an `FxGraph`, the one type that upstream writes so. */
export function oxicode(graph: Rust) {
  function write(value): number[] {
    if (typeof value === 'string')
      return [...write(Buffer.byteLength(value)), ...Buffer.from(value)];
    if (Array.isArray(value)) return write(value.length).concat(value.flatMap(write));
    if (typeof value === 'number') {
      const bytes = [...new Uint8Array(Uint32Array.of(value).buffer)];
      if (value <= 250) return [value];
      return value < 2 ** 16 ? [251, ...bytes.slice(0, 2)] : [252, ...bytes];
    }
    if (value.is === 'either' || value.is === 'index') return write(value.serde ?? value.value);
    const tag = value.is.endsWith('variant') ? [FX_NODES.indexOf(value.name)] : [];
    return [...tag, ...(value.items ?? Object.values(value.fields))].flatMap(write);
  }
  return Buffer.from(write(graph));
}

export const ENCODINGS = {
  '{:?}': (value: Rust) => debugText(value),
  '{:#?}': (value: Rust) => debugText(value, ''),
  JSON: (value: Rust) => jsonText(value),
  'indented JSON': (value: Rust) => jsonText(value, ''),
  'named MessagePack': (value: Rust) => messagePack(value),
  'positional MessagePack': (value: Rust) => messagePack(value, { positional: true }),
  'MessagePack with bin': (value: Rust) => messagePack(value, { bin: true }),
};
