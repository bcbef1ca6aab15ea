import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { inputOf } from '../../test/support/fixtures';
import { localPool, reportOf, scanCase } from '../../test/support/session';
import { Session } from '../engine/session';
import { MeasurementStore } from '../model/measurement-store';
import type { Delta } from '../model/measurements';
import { filesAt } from './files';
import { overflowFiles } from './overflow-file';

const deltaOf = (changedElements: number): Delta => ({
  changedElements,
  maxAbs: 1,
  relL2: null,
  cosine: 0.5,
  distance: 2,
  normBefore: 3,
  factor: changedElements % 5 === 0 ? 2 : undefined,
});

const tableWithRoomFor = (entries: number) =>
  new MeasurementStore({}, overflowFiles(entries)).tables.deltas;

test('a table that overflows behaves as a map', () => {
  const edit = fc.tuple(
    fc.string({ unit: fc.constantFrom('a', '>', '层'), maxLength: 3 }),
    fc.nat(9),
  );
  fc.assert(
    fc.property(fc.array(edit, { size: 'large' }), (edits) => {
      const [table, map] = [tableWithRoomFor(3), new Map<string, Delta>()];
      for (const [key, number] of edits) {
        if (number < 3) expect(table.delete(key)).toBe(map.delete(key));
        else for (const each of [table, map]) each.set(key, deltaOf(number));
        expect(table.size).toBe(map.size);
      }
      expect([...table.keys()].sort()).toEqual([...map.keys()].sort());
      for (const [key] of edits) expect(table.get(key)).toEqual(map.get(key));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('entries are read back from the file', () => {
  const table = tableWithRoomFor(10);
  const places = Array.from({ length: 20_000 }, (_, at) => at);
  for (const at of places) table.set(`a.${at}>b.${at}`, deltaOf(at));
  expect(places.map((at) => table.get(`a.${at}>b.${at}`)?.changedElements)).toEqual(places);
  expect(table.has('a.1>b.2')).toBe(false);
});

test('a temporary folder that cannot be written is named', () => {
  vi.stubEnv('TMPDIR', '/no/such/folder');
  const table = tableWithRoomFor(0);
  expect(() => {
    for (let at = 0; at < 2000; at++) table.set(String(at), deltaOf(at));
  }).toThrow(/need room in \/no\/such\/folder \(ENOENT\)/);
  vi.unstubAllEnvs();
});

test('a sample is still its own after its block has made way for others', () => {
  const { statistics } = new MeasurementStore({}, overflowFiles(0)).tables;
  const figures = {
    nan: 0,
    posInf: 0,
    negInf: 0,
    zeros: 0,
    min: 0,
    max: 1,
    mean: 1,
    std: 0,
    l2: 1,
  };
  const of = (at: number) => ({ ...figures, head: [at], sample: new Float32Array(64).fill(at) });
  statistics.set('first', of(-1));
  const first = statistics.get('first');
  for (let at = 0; at < 1000; at++) statistics.set(String(at), of(at));
  expect([{ ...first }, structuredClone(statistics.get('500'))]).toEqual([of(-1), of(500)]);
});

test.for(['run-spike-then-nan', 'run-f32-vs-bf16'])(
  '%s has the same report from the file',
  async (name) => {
    const session = new Session(localPool(), new MeasurementStore({}, overflowFiles(0)));
    session.diagnosesEarly = false;
    await session.open(await filesAt([inputOf(name)]));
    expect(reportOf(await session.scan())).toEqual(reportOf(await scanCase(name)));
  },
);
