// @vitest-environment jsdom
import { cleanup, render, screen } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { afterEach, expect, test } from 'vitest';
import { matcherOf } from '../../kit/tensor-names';
import { DetailTree } from './DetailTree';
import { entriesOf, findEntries } from './entries';

afterEach(cleanup);

const details = new Map([
  ['__proto__', '<img src=x onerror=alert(1)>'],
  [
    'optimizer',
    new Map([
      ['lr', 0.001],
      ['betas', [0.9, 0.999]],
    ]),
  ],
]);

test('markup stays text, and a branch opens on a click', async () => {
  const { container } = render(<DetailTree entries={entriesOf(details)} />);
  expect(screen.getByText('<img src=x onerror=alert(1)>')).toBeTruthy();
  expect(container.querySelector('img')).toBeNull();
  expect(screen.queryByText('betas')).toBeNull();
  await userEvent.click(screen.getByText('optimizer'));
  expect(await screen.findByText('[0.9, 0.999]')).toBeTruthy();
});

test('a search finds keys and values at any depth, under their paths', () => {
  expect(findEntries(details, matcherOf('0.001'))).toEqual([['optimizer/lr', 0.001]]);
  expect(findEntries(details, matcherOf('opt*beta'))).toEqual([['optimizer/betas', [0.9, 0.999]]]);
});
