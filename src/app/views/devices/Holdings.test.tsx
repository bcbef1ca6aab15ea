// @vitest-environment jsdom
import { cleanup, render, screen } from '@testing-library/react';
import { afterEach, expect, test } from 'vitest';
import { Holdings } from './Holdings';

afterEach(cleanup);

const ranks = [0, 1].map((rank) => ({ rank, present: true, files: [`__${rank}_0.distcp`] }));
const pieces = ranks.map(({ rank }) => ({ rank, start: [4 * rank, 0], shape: [4, 10] }));

test.each(['dense', 'absent'])('shows which rank holds what of a tensor with %s values', (kind) => {
  const tensor = { name: 'w', dtype: 'f32', shape: [8, 10], values: { kind, pieces } };
  render(<Holdings checkpoint={{ tensors: [tensor] }} ranks={ranks} tensor={tensor} />);
  expect(screen.getAllByRole('cell', { name: '160 B' })).toHaveLength(2);
  expect(screen.getByText('rank 1 [4:8, :]')).toBeTruthy();
});

test('shows which part a missing rank takes away', () => {
  const tensor = {
    name: 'w',
    dtype: 'f32',
    shape: [8, 10],
    values: { kind: 'unreadable', reason: '', pieces },
  };
  render(
    <Holdings
      checkpoint={{ tensors: [tensor] }}
      ranks={[ranks[0], { ...ranks[1], present: false }]}
      tensor={tensor}
    />,
  );
  expect(screen.getByText('rank 1 [4:8, :] missing')).toBeTruthy();
  expect(screen.getByText(/^50% of its values/)).toBeTruthy();
});

test('shows a tensor that lacks a part where the selected one is not cut', () => {
  const [whole, cut, lost] = [[], pieces, pieces].map((own, at) => ({
    name: `w${at}`,
    dtype: 'f32',
    shape: [8, 10],
    values: { kind: at < 2 ? 'dense' : 'unreadable', pieces: own },
  }));
  const hosts = [ranks[0], { ...ranks[1], present: false }];
  render(
    <Holdings
      checkpoint={{ tensors: [whole, cut, lost] }}
      ranks={hosts}
      noun="host"
      tensor={whole}
    />,
  );
  expect(screen.getByText('w2')).toBeTruthy();
  expect(screen.getByText('host 1 [4:8, :] missing')).toBeTruthy();
});
