import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { entriesOf } from '../test/support/fixtures';
import { openCase, showTab, waitForMark } from './support/page';

async function openTexts(page, files: Record<string, string>) {
  await page.goto('./');
  await page.getByLabel('Open files').setInputFiles(
    Object.entries(files).map(([name, text]) => ({
      name,
      mimeType: 'text/plain',
      buffer: Buffer.from(text),
    })),
  );
  await waitForMark(page, 'scanned');
}

const card = (page, name) => page.getByRole('tabpanel').getByRole('region', { name });

test('the lineage gives the chain that restores a version', async ({ page }) => {
  await openCase(page, 'rust-delta-manager');
  await page.getByTitle('Version 4', { exact: true }).click();
  await expect(card(page, 'Version 4')).toContainText(
    'load the full checkpoint v1 and apply 3 deltas (v2, v3, v4)',
  );
  await expect(card(page, 'Version 4')).toContainText('2,202,009 B');
  await expect(page.getByRole('row', { name: /^w2/ }).getByRole('cell').nth(1)).toContainText(
    'recorded as changed',
  );
});

test('deltas alone open on their lineage', async ({ page }) => {
  await openCase(page, 'rust-delta-list-debug');
  await expect(card(page, 'Version 7')).toContainText('load v1, which no open file describes');
});

test('a recorded change stands beside the measured one', async ({ page }) => {
  const state = (tick, second) =>
    `Checkpoint { id: ${tick}, tick: ${tick}, label: "", tensor_data: [[1.0, 2.0], [3.0, ${second}]], metadata: {} }`;
  await openTexts(page, {
    'states.log': `${state(1, '4.0')}\n${state(2, '9.0')}`,
    'delta.log':
      'CheckpointDelta { from_version: 1, to_version: 2, changed_tensors: ["0"], delta_bytes: 5 }',
  });
  await showTab(page, 'Lineage');
  await expect(page.getByRole('row', { name: /^0/ })).toContainText(/does not hold\s*same/);
  await expect(card(page, 'Version 2')).toContainText(/changed, measured\s*1 tensor, 16 B/);
});

test('devices that join and drop out are named with their step', async ({ page }) => {
  const record = (step, nodes) =>
    `CheckpointMetadata { id: "c${step}", step: ${step}, devices: [${nodes.map((node) => `DeviceId { node_id: ${node}, rack_id: 0, local_device_id: 0 }`).join(', ')}], timestamp: 0, metadata: [] }`;
  await openTexts(page, { 'cluster.log': [record(10, [0, 1]), record(20, [0, 2])].join('\n') });
  await expect(page.getByLabel('rack 0, node 1, device 0: dropped out')).toBeVisible();
  await expect(page.getByLabel('rack 0, node 2, device 0: joined')).toBeVisible();
  await card(page, 'Joined and dropped out')
    .getByRole('button', { name: /step\s10/ })
    .click();
  await expect(page.getByLabel('rack 0, node 1, device 0: present')).toBeVisible();
});

test("a distributed checkpoint shows each rank's pieces, and a rank that is missing", async ({
  page,
}) => {
  await openCase(page, 'dcp-two-ranks');
  await showTab(page, 'Devices');
  await expect(card(page, 'Who holds what').getByRole('row')).toHaveCount(3);
  await expect(card(page, 'Pieces of the selected tensor')).toContainText(
    /rank 0 \[0:\d+.*rank 1 \[/,
  );
  await openCase(page, 'dcp-rank-missing');
  await showTab(page, 'Devices');
  await expect(page.getByLabel(/^rank \d: with files missing$/)).toHaveCount(1);
});

test('decisions sort, the tape is in order, and two results compare', async ({ page }) => {
  const text = readFileSync(entriesOf('rust-diff-rich-debug')[0], 'utf8');
  const tuned = text
    .replace('probability: 0.40131235', 'probability: 0.75')
    .replace('flops: 1500.0', 'flops: 750.0');
  await openTexts(page, { 'a.txt': text, 'b.txt': tuned });
  const decisions = card(page, 'Decisions');
  await expect(decisions.getByRole('row', { name: /flipped on/ })).toContainText(
    'fuse fc1_bias→act',
  );
  await expect(page.getByText('▼ 50% from 1,500 FLOPs')).toBeVisible();
  await decisions.getByRole('button', { name: 'impact' }).click();
  await expect(decisions.getByRole('rowheader').first()).toContainText('simd');
  await expect(card(page, 'Tape').getByRole('rowheader')).toContainText([
    'scale',
    'squash',
    'weigh',
    'clip',
    'square',
  ]);

  const picture = () =>
    page
      .getByRole('tabpanel')
      .locator('canvas')
      .first()
      .evaluate((canvas) => canvas.toDataURL());
  await waitForMark(page, 'graph-drawn');
  const unlit = await picture();
  await decisions.getByRole('button', { name: /fuse fc1→/ }).click();
  await expect.poll(picture).not.toBe(unlit);
});

test('a result with a locked tape opens, with a note on the tape', async ({ page }) => {
  const text = readFileSync(entriesOf('rust-diff-rich-debug')[0], 'utf8');
  await openTexts(page, {
    'held.txt': text.replace(/data: ComputationTape \{.*poisoned/s, 'data: "<locked>", poisoned'),
  });
  await expect(card(page, 'Tape')).toContainText('locked');
  await expect(card(page, 'Decisions').getByRole('rowheader')).toHaveCount(6);
});
