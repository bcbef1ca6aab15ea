import { pack } from 'msgpackr';
import { expect, test } from 'vitest';
import { blobOrigin, blobSource } from '../../src/bytes/blob';
import { bytesOf, openSource, readDocument } from './reading';
import { chainCheckpoint, f32, f64, struct } from './rust-value';
import { ENCODINGS, messagePack } from './writers';

const outline = ({ tensors }) =>
  tensors.map(({ name, dtype, shape }) => `${name} ${dtype} ${shape.join('×')}`);
const only = async (data: BlobPart) => (await readDocument(data)).checkpoints[0];
const row = (at: number) => Float64Array.of(at, at + 0.5, -at);

test.each(Object.entries(ENCODINGS).filter(([name]) => !name.startsWith('positional')))(
  'an unknown struct in %s opens as its arrays and its other values',
  async (_, write) => {
    const grid = Array.from({ length: 40 }, (__, at) => [row(at), row(at)]);
    const model = await readDocument(
      write(
        struct('Model', {
          step: 12,
          loss: f64(0.5),
          name: 'mine',
          grid,
          layers: [struct('Layer', { ids: [1, -2], ragged: [[1], [2, 3]] })],
        }),
      ),
    );
    const [checkpoint] = model.checkpoints;
    expect(model.generic).toBe(true);
    expect(checkpoint).toMatchObject({ step: 12, loss: 0.5 });
    expect(checkpoint.details.get('name')).toBe('mine');
    expect(outline(checkpoint)).toEqual([
      'grid f64 40×2×3',
      'layers/0/ids i64 2',
      'layers/0/ragged/0 i64 1',
      'layers/0/ragged/1 i64 2',
    ]);
    expect(checkpoint.tensors[0].bytes).toEqual(Buffer.concat(grid.flat().map(bytesOf)));
  },
);

test.each<[string, ArrayBufferView]>([
  ['[1, 9007199254740993, -3]', BigInt64Array.of(1n, 2n ** 53n + 1n, -3n)],
  [
    `[${'7, '.repeat(40)}18446744073709551615]`,
    BigUint64Array.from([...Array(40).fill(7n), 2n ** 64n - 1n]),
  ],
  [
    `[${'7, '.repeat(40)}0.5, -0.0, inf, 300]`,
    Float64Array.from([...Array(40).fill(7), 0.5, -0, Infinity, 300]),
  ],
  ['[[1, 2], [3, 4.5]]', Float64Array.of(1, 2, 3, 4.5)],
  ['[src/main.rs:3:5] &weights = [\n    0.5,\n]', Float64Array.of(0.5)],
])('%s is one exact tensor', async (text, values) => {
  expect((await only(text)).tensors).toMatchObject([{ name: 'file', bytes: bytesOf(values) }]);
});

test('a long list that turns out to hold more than numbers keeps them all', async () => {
  const items = [...Array(40).keys(), null, 'end'];
  expect((await only(JSON.stringify({ items }))).details.get('items')).toEqual(items);
});

test('single floats in MessagePack stay single', async () => {
  expect(
    outline(await only(messagePack(new Map([['w', new Float32Array(100).fill(0.1)]])))),
  ).toEqual(['w f32 100']);
});

test('an integer among single floats keeps all its digits', async () => {
  const w = [...Array(40).fill(f32(0.5)), 2 ** 24 + 1];
  const { tensors } = await only(messagePack(new Map([['w', w]])));
  expect(tensors[0].bytes.readDoubleLE(8 * 40)).toBe(2 ** 24 + 1);
});

test('lines that each have a step and arrays are a run', async () => {
  const lines = [1, 2].map((step) => JSON.stringify({ step, w: [step, 0.5] })).join('\n');
  const log = [1, 2].map((step) => `INFO State { step: ${step}, w: [1.0, 0.5] }`).join('\n');
  for (const text of [lines, log]) {
    expect((await readDocument(text)).checkpoints).toMatchObject([{ step: 1 }, { step: 2 }]);
  }
});

test('a struct with no arrays opens as its values', async () => {
  expect((await only('Config { lr: 0.1 }')).details).toEqual(new Map([['lr', 0.1]]));
});

test('a document that only shares a graph’s field names is no damaged graph', async () => {
  expect(
    (await readDocument('{"nodes": ["a"], "edges": [], "inputs": [], "outputs": []}')).generic,
  ).toBe(true);
});

function flaxArray(shape: number[], dtype: string, data: Uint8Array) {
  const payload = pack([shape, dtype, Buffer.from(data)]);
  const head = Buffer.of(0xc9, 0, 0, 0, 0, 1);
  head.writeUInt32BE(payload.length, 1);
  return Buffer.concat([head, payload]);
}

const flaxMap = (entries: [string, Uint8Array][]) =>
  Buffer.concat([
    Buffer.of(0x80 | entries.length),
    ...entries.flatMap(([key, value]) => [Buffer.from(pack(key)), value]),
  ]);

test('Flax arrays have their dtypes, and an unknown one is listed', async () => {
  const types: [string, number][] = [
    ['uint8', 1],
    ['int64', 8],
    ['bfloat16', 2],
    ['complex64', 8],
    ['bool', 1],
    ['int4', 1],
  ];
  const { tensors } = await only(
    flaxMap(types.map(([type, width]) => [type, flaxArray([2], type, new Uint8Array(2 * width))])),
  );
  expect(tensors.map(({ dtype }) => dtype)).toEqual(['u8', 'i64', 'bf16', 'c64', 'bool', 'int4']);
  expect(tensors[5].bytes).toBe('Values of type int4 are not decoded.');
});

test('a cut Flax file opens its whole arrays', async () => {
  const array = flaxArray([100], 'uint8', new Uint8Array(100).fill(7));
  const file = flaxMap([
    [
      'params',
      flaxMap([
        ['a', array],
        ['b', array],
        ['c', array],
      ]),
    ],
  ]);
  const { tensors, problems } = await only(file.subarray(0, -150));
  expect(tensors.map(({ name, bytes }) => [name, bytes])).toEqual([
    ['params/a', Buffer.alloc(100, 7)],
    ['params/b', 'The file ends before this tensor’s bytes do.'],
  ]);
  expect(problems).toMatchObject([{ kind: 'truncated', tensor: 'params/b' }]);
});

test('binary data is passed over, not read', async () => {
  const results = Array.from({ length: 8 }, () => new Uint8Array(2 ** 22));
  const source = blobSource(
    blobOrigin(new Blob([messagePack(chainCheckpoint(1, results), { bin: true })])),
  );
  let bytesRead = 0;
  const contents = await openSource({
    ...source,
    read(offset, length) {
      bytesRead += length;
      return source.read(offset, length);
    },
    async *stream(offset, length) {
      for await (const chunk of source.stream(offset, length)) {
        bytesRead += chunk.length;
        yield chunk;
      }
    },
  });
  expect(contents.checkpoints[0].tensors[7].values.pieces[0].origin).toBe(source.origin);
  expect(bytesRead).toBeLessThan(source.size / 100);
});

test.each<[string, BlobPart, string]>([
  [
    'a list that claims four billion items',
    Buffer.from('81a161ddffffffff0102', 'hex'),
    'truncated',
  ],
  ['a string that claims four gigabytes', Buffer.from('81a161dbffffffff', 'hex'), 'limit'],
  ['deep MessagePack', Buffer.from('81a161'.repeat(1000), 'hex'), 'levels of nesting'],
  ['deep Debug text', `Checkpoint { id: ${'Some('.repeat(1000)}`, 'levels of nesting'],
  ['a tensor of a hundred axes', `${'['.repeat(100)}1${']'.repeat(100)}`, 'axes'],
])('%s is refused', async (_, data, message) => {
  await expect(readDocument(data)).rejects.toThrow(message);
});

test('the arrays of ndarray open without the layout that it prints after them', async () => {
  const layout = 'shape=[2, 2], strides=[2, 1], layout=Cc (0x5), const ndim=2';
  const array = `[[1.0, 2.0],\n [3.0, 4.0]], ${layout}`;
  const checkpoint = await only(
    `Model { w: ${array}, all: [${array}], b: Some(${array}), lr: 0.1 }`,
  );
  expect(outline(checkpoint)).toEqual(['w f64 2×2', 'all f64 1×2×2', 'b f64 2×2']);
  expect(checkpoint.details.get('lr')).toBe(0.1);
});
