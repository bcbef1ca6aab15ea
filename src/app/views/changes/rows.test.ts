import { expect, test } from 'vitest';
import { openAtFirst, outlineOf, rowsOf, toggled } from './rows';

const PARTS = ['attn.k', 'attn.q', 'attn.v', 'mlp.down', 'mlp.up'];

const trackOf = (name: string, role = 'weight') => ({ name, before: [], after: [{ name, role }] });

const layers = (count: number) =>
  Array.from({ length: count }, (_, layer) =>
    PARTS.map((part) => trackOf(`model/layers.${layer}.${part}`)),
  ).flat();

function rowsFor(tracks, folds = [], telling?) {
  const outline = outlineOf(tracks);
  return rowsOf(outline, openAtFirst(outline, telling), folds);
}

test('a small model lies flat, without the beginning that all its names share', () => {
  const tracks = ['model/fc1.bias', 'model/fc1.weight', 'model/head'].map((name) => trackOf(name));
  expect(rowsFor(tracks).map(({ label }) => label)).toEqual(['fc1.bias', 'fc1.weight', 'head']);
});

test('a large model opens folded, but for the way to the telling tensor', () => {
  const tracks = layers(12);
  const labels = rowsFor(tracks, [], tracks[7]).map(({ label }) => label);
  expect(labels.slice(0, 5)).toEqual([
    'model/layers.0 … 11',
    'layers.0',
    'layers.1',
    'attn.k',
    'attn.q',
  ]);
  expect(labels).toHaveLength(1 + 12 + PARTS.length);
});

test('optimizer state stands apart and folded, and every tensor is in one row', () => {
  const tracks = [trackOf('optimizer/state/0/exp_avg', 'optimizer'), ...layers(5)];
  const rows = rowsFor(tracks);
  expect(rows.at(-1)).toMatchObject({ label: 'Optimizer state', isOpen: false });
  const opened = rowsFor(tracks, toggled([], rows.at(-1)));
  expect(opened.at(-1).label).toBe('optimizer/state/0/exp_avg');
  for (const each of [rows, opened, rowsFor(tracks, toggled([], rows[0]))])
    expect(each.filter(({ isOpen }) => !isOpen).flatMap((row) => row.tracks)).toHaveLength(
      tracks.length,
    );
});
