// @vitest-environment jsdom
import { cleanup, render, screen } from '@testing-library/react';
import { afterEach, expect, test, vi } from 'vitest';
import { NO_DIAGNOSIS } from '../../model/finding';
import { useSnapshot } from '../state/session';
import { VerdictCard } from './VerdictCard';

// A long verdict in a low window.
vi.mock('../kit/use-media', () => ({ useMedia: () => true }));
vi.mock('../kit/canvas', () => ({ useSize: () => [() => {}, { height: 400 }] }));
afterEach(cleanup);

function show(verdict) {
  const runs = [{ checkpoints: [{ id: 'good', label: 'good', step: 300, tensors: [{}] }] }];
  useSnapshot.setState({ catalog: { runs }, diagnosis: { ...NO_DIAGNOSIS, verdict } });
  render(<VerdictCard />);
  return screen.getByRole('region', { name: 'Verdict' });
}

const said = (...texts) => texts.map((text) => [{ text }]);

test('folded, it keeps what happened and the way back, as whole lines', () => {
  const back = [{ text: 'Go back.', target: { checkpoint: 'good' } }];
  const parts = [{ text: 'It parts.', target: { checkpoint: 'good', against: 'run:other' } }];
  const lines = [...said('It diverged.', 'A detail.'), back, parts];
  const card = show({ severity: 'error', lines, lastGood: 'good' });
  expect(card.textContent).toBe('It diverged.Go back.More');
});

test('it names the last good checkpoint where no line does', () => {
  const card = show({ severity: 'error', lines: said('It diverged.'), lastGood: 'good' });
  expect(card.textContent).toContain('The last good checkpoint is step 300.');
});

test('it lists what was not checked, and has no tick before the scan ends', () => {
  const notChecked = [{ check: 'jump', reason: 'only two checkpoints' }];
  const card = show({ severity: 'note', lines: said('Too little.'), notChecked });
  expect(card.textContent).toMatch(/Not checked: jump.*only two checkpoints/);
  cleanup();
  show({ severity: 'healthy', lines: said('So far so good.'), provisional: true });
  expect(screen.queryByRole('img', { name: 'healthy' })).toBeNull();
});
