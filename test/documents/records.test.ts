import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { entriesOf } from '../support/fixtures';
import { bytesOf, readDocument } from './reading';
import { chainCheckpoint, f64, ipfrsCheckpoint, raw, struct } from './rust-value';
import { debugText, ENCODINGS, jsonText, messagePack } from './writers';

const fixture = (name: string) => readFileSync(entriesOf(name)[0]);
const only = async (data: BlobPart) => (await readDocument(data)).checkpoints[0];

test.each([
  [
    'rust-exec-debug',
    'rust-exec-dbg-log',
    'rust-exec-json',
    'rust-exec-msgpack-named',
    'rust-exec-msgpack-positional',
    'rust-exec-msgpack-bytes',
  ],
  [
    'rust-exec-control-flow-debug',
    'rust-exec-control-flow-json',
    'rust-exec-control-flow-positional',
  ],
  ['rust-diff-rich-debug', 'rust-diff-rich-json'],
  ['rust-dist-metadata-debug', 'rust-dist-metadata-json'],
  ['rust-delta-list-debug', 'rust-delta-list-json'],
])('%s, as rustc wrote it, gives the model of its other encodings', async (first, ...others) => {
  const model = await readDocument(fixture(first));
  for (const other of others) expect(await readDocument(fixture(other)), other).toEqual(model);
});

test('results belong to the node of their index, and stand in its order', async () => {
  const { graph, tensors, execution } = await only(fixture('rust-exec-non-finite'));
  expect(graph.nodes[5]).toMatchObject({
    op: 'log',
    name: 'node_2',
    results: ['intermediate_results/NodeIndex(5)'],
    shape: [6, 10],
    dtype: 'f32',
  });
  expect(tensors.slice(0, 5).map(({ name, alias, role }) => `${role} ${alias ?? name}`)).toEqual([
    'input inputs/x',
    'input inputs/w',
    'input inputs/head',
    'result results/3 matmul',
    'result results/4 relu',
  ]);
  expect(execution.states.slice(8)).toEqual(['completed', 'failed', 'remaining', 'remaining']);
});

test('a recording names its nodes and results by module', async () => {
  const { graph, tensors } = await only(fixture('recording-v1'));
  const byName = new Map(tensors.map((tensor) => [tensor.name, tensor]));
  const softmax = graph.nodes.find(({ op, results }) => op === 'softmax' && results.length > 0);
  expect(softmax.name).toContain(softmax.scope.at(-1));
  expect(byName.get(softmax.results[0])).toMatchObject({
    alias: `results/${softmax.name}`,
    role: 'result',
  });
  expect(graph.nodes.filter(({ error }) => error)).toHaveLength(1);
  const carrying = graph.edges.filter(({ tensor }) => tensor);
  expect(carrying.length).toBeGreaterThan(100);
  for (const { from, tensor } of carrying) expect(graph.nodes[from].results).toContain(tensor);
});

test('a recording from a later release asks for one', async () => {
  const later = chainCheckpoint(1, []);
  later.fields.recording = struct('Recording', { version: 2 });
  await expect(readDocument(messagePack(later))).rejects.toThrow('newer ckptscope');
});

test.each(Object.entries(ENCODINGS))(
  'a field more is kept among the details in %s',
  async (encoding, write) => {
    const { step, details } = await only(write(ipfrsCheckpoint(7, [], { momentum: f64(0.9) })));
    expect(step).toBe(7);
    expect(details.get(encoding.startsWith('positional') ? 'field 5' : 'momentum')).toBe(0.9);
  },
);

test.each([
  ['1.5ms', '1.5ms'],
  ["'\\''", "'"],
  ['0..5', '0..5'],
  ['PhantomData<(f32, u8)>', 'PhantomData<(f32, u8)>'],
  ['2026-06-21T09:00:00Z', '2026-06-21T09:00:00Z'],
  ['{"a", "b"}', ['a', 'b']],
  ['()', []],
  ['{(1, 2): Cuda(0)}', new Map([['[1, 2]', new Map([['Cuda', 0]])]])],
  [
    'Handle { r#type: 1, .. }',
    new Map<string, unknown>([
      ['(type)', 'Handle'],
      ['r#type', 1],
    ]),
  ],
])('a field more may be %s', async (text, detail) => {
  const { details } = await only(debugText(ipfrsCheckpoint(7, [], { more: raw(text) })));
  expect(details.get('more')).toEqual(detail);
});

test('a field more that is a long array is a tensor', async () => {
  const velocity = new Float64Array(1000).fill(0.5);
  const { tensors } = await only(
    jsonText(ipfrsCheckpoint(7, [], { state: new Map([['v', velocity]]) })),
  );
  expect(tensors).toMatchObject([{ name: 'state/v', shape: [1000], bytes: bytesOf(velocity) }]);
});

test.each([
  ['"<locked>"', 'locked'],
  ['<locked>', 'locked'],
])('a tape that prints as %s is locked, and the rest opens', async (text, tape) => {
  const dump = fixture('rust-diff-stock-debug')
    .toString()
    .replace(/data: ComputationTape.*(?=poisoned)/s, `data: ${text}, `);
  const { compilation } = await only(dump);
  expect(compilation.tape).toBe(tape);
  expect(compilation.decisions).toHaveLength(8);
});

test('a poisoned tape still has its operations', async () => {
  const dump = fixture('rust-diff-rich-debug')
    .toString()
    .replace('poisoned: false', 'poisoned: true');
  const { tape } = (await only(dump)).compilation;
  expect(tape.poisoned).toBe(true);
  expect(tape.operations.map(({ gradientFunction }) => gradientFunction)).toEqual([
    'Linear(2)',
    'Sigmoid',
    'Product(0.3)',
    'ReLU',
    'Custom',
  ]);
});

test('the f32 that rounds wrongly by way of a double is exact', async () => {
  const text = fixture('rust-training-checkpoint')
    .toString()
    .replace(/("fc.bias": \[)[^\]]*/, '$1 7.038531e-26, null');
  const { bytes } = (await only(text)).tensors.find(({ name }) => name === 'model_state/fc.bias');
  expect(bytes.readUInt32LE(0)).toBe(0x15ae43fd);
  expect(bytes.readFloatLE(4)).toBeNaN();
});

const EXECUTION = jsonText(chainCheckpoint(1, [Uint8Array.of(1, 2, 3, 4)]));

test.each([
  ['"shape":[1]', '"shape":[2]', 'Its shape takes 8 bytes, and it has 4.'],
  ['"F32"', '"F4"', 'Values of type F4 are not decoded.'],
])('a tensor with %s as %s is listed with its reason', async (from, to, reason) => {
  expect((await only(EXECUTION.replace(from, to))).tensors[0].bytes).toBe(reason);
});

test.each([
  ['[1,2,3,4]', '[1,2,3,256]', 'data” of the ExecutionCheckpoint is not a list of bytes'],
  ['"edges":[[0,1', '"edges":[[0,9', 'an edge from node 0 to 9, but 2 nodes'],
  ['[[0,{"Input"', '[[5,{"Input"', 'does not number its nodes'],
])('%s as %s is refused', async (from, to, message) => {
  await expect(readDocument(EXECUTION.replace(from, to))).rejects.toThrow(message);
});

test.each(Object.entries(ENCODINGS))(
  'a lone record that is cut in %s is called truncated',
  async (_, write) => {
    for (const record of [
      ipfrsCheckpoint(1, [new Float64Array(100)]),
      chainCheckpoint(1, [new Uint8Array(400)]),
    ]) {
      const whole = write(record);
      for (let kept = 30; kept < whole.length; kept += 53) {
        await expect(readDocument(whole.slice(0, kept)), `${kept} bytes`).rejects.toThrow(
          'truncated',
        );
      }
    }
  },
);

test('a cut oxicode graph is called truncated', async () => {
  await expect(readDocument(fixture('rust-fx-graph-binary').subarray(0, 300))).rejects.toThrow(
    'truncated',
  );
});

test('a manager that is logged twice lists each version once', async () => {
  const log = fixture('rust-delta-big-u64');
  expect((await readDocument(Buffer.concat([log, log]))).checkpoints).toHaveLength(3);
});

test('records inside a wrapper open, with the wrapper’s other values', async () => {
  const wrapper = struct('History', {
    keep: 5,
    all: [ipfrsCheckpoint(1, []), ipfrsCheckpoint(2, [])],
  });
  const { checkpoints } = await readDocument(jsonText(wrapper));
  expect(checkpoints.map(({ step }) => step)).toEqual([1, 2]);
  expect(checkpoints[0].details.get('(around it)')).toEqual(new Map([['keep', 5]]));
});
