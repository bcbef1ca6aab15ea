// Files that are past a limit, each in the cheapest way that its format allows.
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { LIMITS } from '../../src/model/limits';
import { tarMember, tarOf, zstdOf } from '../support/archives';
import { stored, torchSave } from '../support/ranks';
import { ocdbtOf, tableOf } from '../support/stores';
import { bytesOf, torchZip } from '../support/writers';
import { varint } from './mutate-bytes';

type Part = string | Uint8Array;
type Bomb = () => Uint8Array | Record<string, Uint8Array>;

export const joined = (...parts: Part[]) =>
  Buffer.concat(
    parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'latin1') : part)),
  );
const repeated = (unit: Part, times: number) => Buffer.alloc(unit.length * times, joined(unit));
const numbered = (count: number, unit: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => unit(at)).join('');
const u64 = (value: number) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const u32 = (value: number) => u64(value).subarray(0, 4);
const bigU32 = (value: number) => u32(value).reverse();
const past = (limit: keyof typeof LIMITS) => LIMITS[limit].max + 1;

const DEEP = 100_000;
const MiB = 2 ** 20;

export function safetensors(...parts: Part[]) {
  const header = joined(...parts);
  return joined(u64(header.length), header, '\0\0\0\0');
}
const gguf = (tensors: number, pairs: number, ...rest: Part[]) =>
  joined('GGUF', u32(3), u64(tensors), u64(pairs), ...rest);
const ggufKey = joined(u64(1), 'k');
export const npy = (header: string) => joined('\x93NUMPY\x02\0', u32(header.length), header);
export const pickle = (...parts: Part[]) => joined('\x80\x04', ...parts, '.');
const pickledText = (length: number) => joined('X', u32(length), repeated('a', length));
const storage = (count: number) =>
  joined('(Vstorage\nctorch\nFloatStorage\nV0\nVcpu\nJ', u32(count), 'tQ');
const tensor = (shape: Part, strides: Part, flags = '') =>
  joined(
    'ctorch._utils\n_rebuild_tensor_v2\n(',
    storage(MiB),
    'K\0(',
    shape,
    't(',
    strides,
    `t\x89}${flags}tR`,
  );
const torch = (...parts: Part[]) =>
  zipSync({ 'a/data.pkl': pickle(...parts), 'a/data/0': new Uint8Array(4 * MiB) }, { level: 0 });
export const field = (number: number, ...parts: Part[]) => {
  const body = joined(...parts);
  return joined(varint(BigInt(number * 8 + 2)), varint(BigInt(body.length)), body);
};
export const onnx = (...graph: Part[]) => joined('\x08\x08', field(7, ...graph));
const summary = (...parts: Part[]) => joined('\x82\xa6format\xb1ckptscope-summary\xa1k', ...parts);
const within = (times: number, wrap: (inner: Uint8Array) => Uint8Array, core: Uint8Array) =>
  Array.from({ length: times }).reduce(wrap, core);

/** Each level holds the one below it twice. */
const doubling = (core: Part, levels: number) => joined(core, repeated('2\x86', levels));
/** A list of what `item` makes, each time from the same values in the memo. */
const listOf = (item: Part, times: number) => joined('(', repeated(item, times), 'l');

function withDirectory(change: (entry: Buffer) => Buffer) {
  const zip = Buffer.from(zipSync({ 'a.json': joined('[1]') }));
  const start = zip.indexOf('PK\x01\x02');
  const directory = change(zip.subarray(start, -22));
  zip.writeUInt32LE(directory.length, zip.length - 10);
  return joined(zip.subarray(0, start), directory, zip.subarray(-22));
}

const vectors = (count: number) =>
  Array.from({ length: count }, (_, at) => ({ name: `${at}`, count: 1 }));

/** Shared memory goes to the thread without a copy, and its zeros take no room. */
function oversized(start: Part, limit: keyof typeof LIMITS = 'headerBytes') {
  const bytes = Buffer.from(new SharedArrayBuffer(start.length + past(limit)));
  bytes.set(joined(start));
  return bytes;
}

export const BOMBS: Record<keyof typeof LIMITS, Record<string, Bomb>> = {
  headerBytes: {
    'a safetensors header': () => oversized(joined(u64(past('headerBytes')), '{"')),
    'a GGUF string': () => oversized(gguf(0, 1, u64(past('headerBytes')))),
    'an npy header': () => oversized(joined('\x93NUMPY\x02\0', u32(past('headerBytes')))),
    'a pickled string': () => oversized(joined('\x80\x04X', u32(past('headerBytes')))),
    'a name in ONNX': () => oversized(joined('\x08\x08\x12', varint(BigInt(past('headerBytes'))))),
    'a MessagePack string': () => joined('\x81\xa1a\xdb', bigU32(past('headerBytes'))),
    'a JSON string': () => joined('{"a": "', repeated('a', past('headerBytes')), '"}'),
    'an index of shards': () => ({ 'model.index.json': oversized('{"weight_map": {}}') }),
    'a zip directory': () => withDirectory((entry) => oversized(entry)),
    'a name in a tar': () => tarMember('name', oversized(''), 'L'),
  },
  nesting: {
    JSON: () => joined(repeated('{"a":', DEEP), '1', repeated('}', DEEP)),
    'Debug text': () =>
      joined('Checkpoint { a: ', repeated('Some(', DEEP), '1', repeated(')', DEEP), ' }'),
    MessagePack: () => joined(repeated('\x81\xa1a', DEEP), '\x01'),
    'safetensors metadata': () =>
      safetensors('{"__metadata__":{"a":', repeated('[', DEEP), repeated(']', DEEP), '}}'),
    GGUF: () => gguf(0, 1, ggufKey, u32(9), repeated(joined(u32(9), u64(1)), DEEP)),
    'a pickle': () => pickle(']', repeated('\x85', DEEP)),
    'pickled parameters': () =>
      pickle(repeated('ctorch._utils\n_rebuild_parameter\n', DEEP), ']', repeated('\x85R', DEEP)),
    'ONNX subgraphs': () =>
      onnx(within(1000, (graph) => field(1, field(5, field(6, graph))), joined())),
    'a summary': () => summary(repeated('\x91', DEEP), '\x01'),
  },
  tensorParts: {
    'a ZeRO-3 model among countless ranks': () => {
      const shapes = Object.fromEntries(vectors(100).map(({ name }) => [name, [1]]));
      const model = { param_shapes: [shapes], dp_world_size: LIMITS.files.max };
      return { 'zero_pp_rank_0_mp_rank_00_model_states.pt': bytesOf(torchSave(model)) };
    },
  },
  logPoints: {
    'a table': () => ({
      'm.csv': joined(
        `step,${vectors(1000)
          .map(({ name }) => `c${name}`)
          .join()}\n`,
        repeated(`1${',1'.repeat(1000)}\n`, past('logPoints') / 1000 + 1),
      ),
    }),
  },
  logSeries: {
    'a table': () => ({
      'm.csv': joined(
        'step,tag,value\n',
        vectors(past('logSeries'))
          .map(({ name }) => `1,c${name},1\n`)
          .join(''),
      ),
    }),
  },
  axes: {
    HDF5() {
      const file = readFileSync('test/fixtures/keras-2-weights/input/weights.h5');
      // The dataspace of a matrix of 2 by 4, whose second byte counts its axes.
      const at = file.indexOf(joined('\x01\x02\x01\0\0\0\0\0', u64(2), u64(4)));
      return file.fill(past('axes'), at + 1, at + 2);
    },
    safetensors: () =>
      safetensors(`{"a":{"dtype":"F32","shape":[${'1,'.repeat(64)}1],"data_offsets":[0,4]}}`),
    GGUF: () => gguf(1, 0, ggufKey, u32(2 ** 31)),
    npy: () => npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (${'1,'.repeat(65)})}`),
    PyTorch: () => torch(tensor(repeated('K\x01', 65), repeated('K\x01', 65))),
    ONNX: () => onnx(field(5, repeated('\x08\x01', 65), '\x10\x01')),
    JSON: () => joined('{"a":', repeated('[', 65), '1', repeated(']', 65), '}'),
  },
  tensors: {
    safetensors: () =>
      safetensors(
        '{',
        numbered(
          LIMITS.tensors.max,
          (at) => `"t${at}":{"dtype":"U8","shape":[],"data_offsets":[0,1]},`,
        ),
        '"last":{"dtype":"U8","shape":[],"data_offsets":[0,1]}}',
      ),
    'a TensorFlow index': () => ({
      'a.index': tableOf(joined(repeated('\0\x01\0k', past('tensors')), u32(0))),
    }),
    GGUF: () => gguf(past('tensors'), 0),
    ONNX: () => onnx(repeated(field(5), past('tensors'))),
    'an index of shards': () => ({
      'model.index.json': joined(
        '{"weight_map":{',
        numbered(past('tensors'), (at) => `"t${at}":"a",`),
        '"a":"a"}}',
      ),
    }),
  },
  chunks: {
    OCDBT: () => ocdbtOf(joined('\0\0', varint(BigInt(past('chunks'))))),
    zarr: () => ({
      'tree/a/.zarray': joined(`{"shape":[${past('chunks')}],"chunks":[1],"dtype":"<f4"}`),
    }),
  },
  nodes: {
    ONNX: () => onnx(repeated(field(1), past('nodes'))),
    'ONNX subgraphs together': () =>
      onnx(
        repeated(field(1, field(5, field(6, repeated(field(1), 1000)))), past('nodes') / 1000 + 1),
      ),
    oxicode: () => joined('\xfc', u32(past('nodes')), '\0\x02\x01\x02\x02\x02\x03\x02'),
    JSON: () =>
      joined(
        '{"graph":{"nodes":[',
        repeated('"Output",', past('nodes')),
        '"Output"],"edges":[]},"inputs":[],"outputs":[]}',
      ),
  },
  files: {
    'a world of ranks': () => ({
      [`model_world_size_${past('files')}_rank_0.pt`]: bytesOf(torchSave({ w: stored([1]) })),
    }),
    'a folder': () =>
      Object.fromEntries(vectors(past('files')).map(({ name }) => [name, new Uint8Array()])),
    'a zip': () => {
      const zip = bytesOf(torchZip(vectors(past('files'))));
      return zip.fill('x', zip.lastIndexOf('data.pkl'), zip.lastIndexOf('data.pkl') + 1);
    },
    'a tar': () =>
      Buffer.concat(vectors(past('files')).map(({ name }) => tarMember(name, joined()))),
  },
  documentValues: {
    'JSON of many small tensors': () =>
      joined(
        '{',
        numbered(past('tensors'), (at) => `"t${at}":[1],`),
        '"a":1}',
      ),
    JSON: () => joined('{"a":[', repeated('{},', past('documentValues')), '{}]}'),
    MessagePack: () =>
      joined(
        '\x81\xa1a\xdd',
        bigU32(past('documentValues')),
        repeated('\x80', past('documentValues')),
      ),
    'safetensors metadata': () =>
      safetensors('{"__metadata__":{"a":[', repeated('[],', 4 * past('documentValues')), '[]]}}'),
    'GGUF metadata': () =>
      gguf(
        0,
        1,
        ggufKey,
        u32(9),
        u32(9),
        u64(40_000),
        repeated(joined(u32(0), u64(1000), repeated('\x01', 1000)), 40_000),
      ),
  },
  pickleObjects: {
    'a tensor that is named again and again': () => torch(doubling(tensor('', ''), 21)),
    'a list that doubles at each level': () => pickle(doubling('N', 100)),
    'a long string that is named again and again': () => pickle(doubling(pickledText(MiB), 20)),
    'many empty dicts': () => pickle(listOf('}', past('pickleObjects'))),
    'many marks': () => pickle(repeated('(', past('pickleObjects'))),
    'a large memo': () => pickle('N', repeated('\x94', 2 * past('pickleObjects'))),
    'copies of one dict': () =>
      pickle(
        'cbuiltins\ndict\n\x94(',
        numbered(10_000, (at) => `I${at}\nN`),
        'd\x85\x94',
        listOf('h\0h\x01R', DEEP),
      ),
    'classes of one long name': () =>
      pickle(pickledText(MiB), '\x94', listOf('h\0h\0\x93)R', DEEP)),
    'scalars from one long string': () =>
      pickle(
        'cnumpy.core.multiarray\nscalar\n\x94N',
        pickledText(MiB),
        '\x86\x94',
        listOf('h\0h\x01R', DEEP),
        doubling('', 10),
      ),
    'an object with more items than a Map holds': () =>
      pickle('ca\nb\n)R(', repeated('N', 2 ** 24 + 1), 'e'),
    'modules that share one long list': () =>
      pickle(
        'ca\nb\n\x94(V_modules\n}V_list\n',
        listOf('N', MiB),
        'd\x94',
        listOf('h\0)Rh\x01b', DEEP),
      ),
    'negated views of one storage': () =>
      torch(doubling(tensor(joined('J', u32(MiB)), 'K\x01', '(Vneg\n\x88d'), 16)),
    'quantised tensors that share their scales': () =>
      torch(
        doubling(
          joined(
            'ctorch._utils\n_rebuild_qtensor\n(',
            storage(MiB),
            'K\0J',
            u32(MiB),
            '\x85K\x01\x85(ctorch\nper_channel_affine\n',
            tensor(joined('J', u32(MiB)), 'K\x01'),
            '2K\0ttR',
          ),
          16,
        ),
      ),
  },
  protobufValues: {
    'ONNX attributes': () => onnx(field(1, repeated(field(5), past('protobufValues')))),
    'ONNX integers': () =>
      onnx(field(1, field(5, field(8, repeated('\x01', past('protobufValues')))))),
  },
  decompressedBytes: {
    'a zip': () =>
      withDirectory((entry) => {
        entry.writeUInt32LE(2 ** 32 - 2, 24);
        return repeated(entry, 5);
      }),
  },
  bombBytes: {
    'a tar.zst of 32 GiB of zeros': () => zstdOf(tarMember('a', joined()), 2 ** 18),
    'a tar.gz of 32 GiB of zeros': () =>
      joined(gzipSync(tarMember('a', joined())), repeated(gzipSync(Buffer.alloc(16 * MiB)), 2048)),
  },
  archiveNesting: {
    zstd: () => within(50, (inner) => zstdOf(inner), joined('[1]')),
    gzip: () => within(50, (inner) => gzipSync(inner), joined('[1]')),
    zip: () => within(50, (inner) => zipSync({ inner }), joined('[1]')),
    tar: () => within(50, (inner) => tarOf({ inner }), joined('[1]')),
  },
  summaryBytes: {
    'a summary': () => oversized(summary(), 'summaryBytes'),
  },
  summaryItems: {
    'a summary': () => summary('\xdd', bigU32(past('summaryItems'))),
  },
};
