// Text as people save it gives the result of the clean file, or a message that names the cause.
import { readFileSync } from 'node:fs';
import { pack, unpack } from 'msgpackr';
import { expect, test } from 'vitest';
import { entriesOf } from '../support/fixtures';
import { readDocument } from './reading';
import { chainCheckpoint, ipfrsCheckpoint } from './rust-value';
import { debugText, jsonText, messagePack } from './writers';

const fixture = (name: string) => readFileSync(entriesOf(name)[0], 'utf8');
const PRETTY = fixture('rust-exec-debug-pretty');
const clean = await readDocument(PRETTY);

const prefixed = (prefix: (line: number) => string, text = PRETTY) =>
  text
    .split('\n')
    .map((line, at) => prefix(at) + line)
    .join('\n');

test.each(
  Object.entries({
    'on one line': fixture('rust-exec-debug'),
    'with CRLF and a byte order mark': `\u{feff}${PRETTY.replaceAll('\n', '\r\n')}`,
    'with blank lines': `\n\n${PRETTY.replaceAll('\n', '\n\n')}`,
    'with tabs': PRETTY.replaceAll('    ', '\t'),
    'with every word in colour': PRETTY.replace(/\w+/g, '\x1b[1;32m$&\x1b[0m'),
    'inside Ok and Some, mid-line': `it's "odd [ {" Ok(Some(${PRETTY.trim()})) and } more`,
    'after its bare name': `writing the ExecutionCheckpoint {step} now\nCheckpoint { path: "x" }\n${PRETTY}`,
    'after zero bytes': `start\n${'\0'.repeat(50)}\n${PRETTY}`,
    'after a line of JSON': `{"lr": [0.1, 0.2]}\n${PRETTY}`,
    'inside a struct of one’s own': `State { took: 1.5s, raw: [[1]], shape=[1], last: ${PRETTY.trim()} }`,
    'with ISO time stamps': prefixed((at) => `2026-06-21T09:00:01.${at * 7}Z `),
    'with a logger’s prefix in colour': prefixed(
      (at) => `[12:00:${at % 60} \x1b[32mINFO\x1b[0m  train::io] `,
    ),
    'with a padded uptime': prefixed((at) => `[${(at / 10).toFixed(1).padStart(7)}] `),
    'with syslog’s prefix': prefixed(() => 'Jun 21 09:00:01 host train[412]: '),
    'with a container’s name': prefixed(() => 'trainer-1  | '),
    'with line numbers': prefixed((at) => `${String(at + 1).padStart(6)}\t`),
    'with Unix times': prefixed((at) => `${1782000000 + at} `),
    'with Python’s prefix, CRLF and blank lines': prefixed(
      (at) => `2026-06-21 09:00:01,${at} - INFO - `,
    ).replaceAll('\n', '\r\n\r\n'),
    'in Docker’s JSON log': PRETTY.split('\n')
      .map((line) => JSON.stringify({ log: `${line}\n`, stream: 'stderr' }))
      .join('\n'),
    'in a message of tracing’s JSON': `{"level":"INFO","fields":{"message":"start"}}\n${JSON.stringify({ level: 'INFO', fields: { step: 1, message: `saved ${PRETTY}` } })}`,
    'as JSON with its keys in reverse': JSON.stringify(
      JSON.parse(fixture('rust-exec-json'), (_, value) =>
        value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
      ),
    ),
    'as JSON after a log’s prefix': `[INFO] start\n[INFO] saved ${fixture('rust-exec-json')}\n`,
  }),
)('a dump %s', async (_, text) => {
  expect(await readDocument(text)).toEqual(clean);
});

test.each(['utf16le', 'utf16be'])(
  '%s is refused by name, with or without its mark',
  async (order) => {
    for (const mark of ['\u{feff}', '']) {
      const bytes = Buffer.from(mark + PRETTY, 'utf16le');
      await expect(readDocument(order === 'utf16be' ? bytes.swap16() : bytes)).rejects.toThrow(
        'UTF-16',
      );
    }
  },
);

const snapshot = (tick: number) => ipfrsCheckpoint(tick, [new Float64Array(50).fill(tick)]);
const steps = (model) => model.checkpoints.map(({ step }) => step);
const SERIES = {
  'a log': (ticks: number[]) =>
    ticks.map((tick) => `saved ${debugText(snapshot(tick), '')}`).join('\n'),
  'a log of JSON': (ticks: number[]) =>
    ticks.map((tick) => `saved ${jsonText(snapshot(tick), '')}`).join('\n'),
  'a list in Debug text': (ticks: number[]) => debugText(ticks.map(snapshot)),
  'a list in JSON': (ticks: number[]) => jsonText(ticks.map(snapshot), ''),
  'JSON Lines': (ticks: number[]) => ticks.map((tick) => jsonText(snapshot(tick))).join('\n'),
  'a list in MessagePack': (ticks: number[]) =>
    messagePack(ticks.map(snapshot), { positional: true }),
  'a stream of MessagePack': (ticks: number[]) =>
    Buffer.concat(ticks.map((tick) => messagePack(snapshot(tick)))),
};

test.each(Object.entries(SERIES))(
  '%s that is cut opens its whole records, and says so',
  async (_, write) => {
    const whole = write([1, 2, 3]);
    for (let cut = 1; cut < whole.length / 3 - 40; cut += 7) {
      const model = await readDocument(whole.slice(0, -cut - 2));
      expect(steps(model)).toEqual([1, 2]);
      expect(model.errors).toEqual([expect.stringMatching(/truncated.* 2 whole records opened/)]);
    }
  },
);

test('a dump that a crash cut does not take the next one with it', async () => {
  const dump = (step: number) => debugText(chainCheckpoint(step, [new Uint8Array(400)]), '');
  const lines = dump(1).split('\n');
  for (let kept = 2; kept < lines.length; kept++) {
    const model = await readDocument(`${lines.slice(0, kept).join('\n')}\n${dump(2)}\n${dump(3)}`);
    expect(steps(model), `${kept} lines`).toEqual([2, 3]);
    expect(model.errors).toHaveLength(1);
  }
});

test('a line of JSON Lines that is cut spoils no other', async () => {
  const line = jsonText(snapshot(1));
  for (let kept = 3; kept < line.length; kept++) {
    const model = await readDocument(`${line.slice(0, kept)}\n${SERIES['JSON Lines']([2, 3])}`);
    expect(steps(model), line.slice(0, kept)).toEqual([2, 3]);
    expect(model.errors).toHaveLength(1);
  }
});

test.each(['\r', '', ' '])('JSON records that are parted by %j all open', async (between) => {
  const model = await readDocument([1, 2, 3].map((step) => jsonText(snapshot(step))).join(between));
  expect([steps(model), model.errors]).toEqual([[1, 2, 3], []]);
});

test('a line of JSON Lines that lacks a field is named', async () => {
  const model = await readDocument(SERIES['JSON Lines']([1, 2]).replace('"label"', '"lable"'));
  expect(steps(model)).toEqual([2]);
  expect(model.errors).toEqual([
    expect.stringMatching(/^Line 1: “label” of the Checkpoint is missing/),
  ]);
});

test('a dump that was copied from a web page names its no-break spaces', async () => {
  await expect(readDocument(PRETTY.replaceAll(' ', '\u00a0'))).rejects.toThrow('no-break spaces');
});

test('another thread’s line inside a dump is named, and never read as values', async () => {
  const lines = prefixed(() => '09:00:01 INFO ').split('\n');
  for (const stray of ['09:00:01 INFO 12 batches, 3 left', 'warning: 7,']) {
    await expect(readDocument(lines.toSpliced(5000, 0, stray).join('\n'))).rejects.toThrow(
      'Line 5,001: ',
    );
  }
});

test('a log with no end of damage is given up on, and says where', async () => {
  const model = await readDocument(PRETTY + 'Checkpoint { id: ]\n'.repeat(11_000));
  expect(model.checkpoints).toEqual(clean.checkpoints);
  expect(model.errors).toContainEqual(expect.stringContaining('the rest was not read'));
});

test('a field of the wrong type is named, with its record’s line', async () => {
  await expect(readDocument(`\n\n${PRETTY.replace('step: 1200', 'step: "late"')}`)).rejects.toThrow(
    'Line 3: “metadata/step” of the ExecutionCheckpoint is not a whole number.',
  );
});

test('a field of the wrong type is named in a record that has no names', async () => {
  const record = unpack(readFileSync(entriesOf('rust-exec-control-flow-positional')[0]));
  await expect(readDocument(pack(record.with(1, 'text')))).rejects.toThrow(
    /^“execution_state” of the ExecutionCheckpoint/,
  );
});

test('a log that begins inside a dump does not open that dump’s tail', async () => {
  expect(await readDocument(PRETTY.slice(-2000) + PRETTY)).toEqual(clean);
});

test.each([
  '# Notes\n\nUse `Checkpoint { .. }` or {"a": 1}.',
  '[2026-06-21T00:19:52Z INFO] options: RunOptions { batch: 8 }',
  '[1] started\n[2] stopped',
  '[section]\nkey = [1, 2]',
  '{% for x in y %}',
  '#[derive(Debug)]\npub struct Checkpoint {\n    pub id: u64,\n    pub tick: u64,\n}',
])('%j is no document', async (text) => {
  expect(await readDocument(text)).toBeNull();
});
