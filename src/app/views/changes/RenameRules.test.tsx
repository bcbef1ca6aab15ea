// @vitest-environment jsdom
import { cleanup, render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { afterEach, expect, test } from 'vitest';
import { partnersOf } from '../../../compare/pairing';
import { RENAMES } from '../../state/comparison';
import { readParam } from '../../state/params';
import { RenameRules } from './RenameRules';
import { suggestedRule } from './suggested-rule';

afterEach(cleanup);

const unpaired = (missing: string, ...unexpected: string[]) => [
  { kind: 'removed', name: missing, before: { name: missing, shape: [4] } },
  ...unexpected.map((name) => ({ kind: 'added', name, after: { name, shape: [4] } })),
];

test.each([
  [['fc.weight', 'base.model.fc.weight'], { from: '', to: 'base.model.' }],
  [['bert.norm.gamma', 'bert.norm.weight'], { from: 'gamma', to: 'weight' }],
  [['h.0.attn.w', 'h.1.attention.w', 'h.0.attention.w'], { from: 'attn.', to: 'attention.' }],
])('the rule suggested for %j', (names, rule) => {
  expect(suggestedRule(unpaired(...names))).toEqual(rule);
});

test('the suggested rule is added with one click, and can be removed', async () => {
  render(<RenameRules changes={unpaired('encoder.w', 'backbone.w')} />);
  await userEvent.click(screen.getByRole('button', { name: 'Add rule' }));
  expect(readParam(RENAMES)).toEqual([{ from: 'encoder.', to: 'backbone.' }]);
  await userEvent.click(screen.getByRole('button', { name: 'Remove the rule for encoder.' }));
  expect(readParam(RENAMES)).toEqual([]);
});

test('rules suggested on either side of a swap add up, and then no more is offered', () => {
  const first = { from: '', to: 'net.' };
  const swapped = unpaired('net.norm.weight', 'norm.gamma');
  const second = suggestedRule(swapped, [first]);
  expect(second).toEqual({ from: 'weight', to: 'gamma' });
  const sides = [[{ name: 'norm.gamma' }], [{ name: 'net.norm.weight' }]];
  expect(partnersOf(sides[0], sides[1], [first, second])).toEqual([0]);
  expect(partnersOf(sides[1], sides[0], [first, second])).toEqual([0]);
  expect(suggestedRule(swapped, [first, second])).toBeUndefined();
});
