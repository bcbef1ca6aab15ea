import { expect, test } from 'vitest';
import { MeasurementStore } from './measurement-store';

test('each change gives a new revision, and the feed tells what came after an earlier one', () => {
  const store = new MeasurementStore({ failures: new Map([['a', 'cut']]) });
  const first = store.current;
  expect(store.current).toBe(first);
  store.tables.failures.set('b', 'gone');
  store.tables.failures.delete('a');
  store.tables.failures.delete('never there');
  expect(store.current.revision).toBe(first.revision + 2);
  expect(store.current.changesSince(first.revision)).toEqual([
    { kind: 'failures', key: 'b' },
    { kind: 'failures', key: 'a' },
  ]);
  expect(store.current.changesSince(first.revision, 1)).toHaveLength(1);
});

test('a pair is forgotten with either of its tensors', () => {
  const store = new MeasurementStore({
    statistics: new Map(['a', 'b', 'c'].map((id) => [id, {}])),
    deltas: new Map(['a>b', 'b>c'].map((key) => [key, {}])),
  });
  store.forgetAllBut(new Set(['b', 'c']));
  expect([...store.current.statistics.keys(), ...store.current.deltas.keys()]).toEqual([
    'b',
    'c',
    'b>c',
  ]);
});

test('the feed does not outgrow what is kept, and says when it no longer reaches back', () => {
  const store = new MeasurementStore();
  for (let id = 0; id < 300_000; id++) store.tables.failures.set(String(id), 'cut');
  store.forgetAllBut(new Set());
  expect(store.current.changesSince(0)).toBeUndefined();
  expect(store.current.changesSince(store.current.revision)).toEqual([]);
});

test('a moment crosses to a worker as plain tables', () => {
  const { current } = new MeasurementStore({ failures: new Map([['a', 'cut']]) });
  expect(structuredClone(current).failures).toEqual(new Map([['a', 'cut']]));
});
