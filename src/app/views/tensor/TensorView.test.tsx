// @vitest-environment jsdom
import { cleanup, render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { afterEach, expect, test } from 'vitest';
import { MeasurementStore } from '../../../model/measurement-store';
import { tracksOf } from '../../../compare/tracks';
import { EMPTY_SNAPSHOT } from '../../../engine/snapshot';
import { useViewState } from '../../state/params';
import { useSnapshot } from '../../state/session';
import TensorView from './TensorView';

afterEach(cleanup);

const tensorWith = (fields) => ({
  id: 'w',
  name: 'weight',
  dtype: 'f32',
  shape: [4, 4],
  role: 'weight',
  ...fields,
});

/** Shows `weight` in the first of some checkpoints, each given by its tensors. */
function show(tensorLists, known = {}) {
  const checkpoints = tensorLists.map((tensors, at) => ({
    id: `c${at}`,
    label: `step_${at}`,
    step: at,
    tensors,
  }));
  const run = { name: 'run', checkpoints };
  useSnapshot.setState({
    catalog: { ...EMPTY_SNAPSHOT.catalog, runs: [run] },
    tracks: new Map([[run, tracksOf(run, [])]]),
    measurements: new MeasurementStore(known).current,
  });
  useViewState.setState({
    texts: new Map([
      ['checkpoint', 'c0'],
      ['tensor', 'weight'],
    ]),
  });
  render(<TensorView />);
}

const beginning = (...head) => ({ statistics: new Map([['w', { head }]]) });

const dense = { kind: 'dense', dtype: 'f32', pieces: [] };

test('says why values cannot be read, whether the header or the scan found out', () => {
  show([[tensorWith({ values: { kind: 'unreadable', reason: 'Its shard is missing.' } })]]);
  expect(screen.getByRole('alert').textContent).toContain('Its shard is missing.');
  cleanup();
  show([[tensorWith({ values: dense })]], { failures: new Map([['w', 'The file was deleted.']]) });
  expect(screen.getByRole('alert').textContent).toContain('The file was deleted.');
});

test('says that a tensor is empty', () => {
  show([[tensorWith({ values: dense, shape: [0, 3] })]]);
  expect(screen.getByRole('status').textContent).toContain('Its shape, 0×3, holds no values.');
});

test('shows what is known of absent values', () => {
  const values = { kind: 'absent', reason: 'It was past the budget.' };
  show([[tensorWith({ values })]], beginning(Math.fround(0.1), NaN));
  expect(screen.getByRole('status').textContent).toMatch(
    /Full values are absent.*budget.*0\.1, NaN, …/,
  );
});

test('leads to the checkpoint that has a missing tensor, here a 64-bit scalar', async () => {
  const values = { kind: 'absent', reason: 'This is a summary.' };
  show([[], [tensorWith({ values, dtype: 'i64', shape: [] })]], beginning(2n ** 60n + 1n));
  await userEvent.click(screen.getByRole('button', { name: 'step_1' }));
  expect(screen.getByRole('status').textContent).toBe('1152921504606846977');
});
