// `ckptscope.show` in a real JupyterLab, with a kernel that has no Node on its PATH.
import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test, type Page } from '@playwright/test';
import { hasModules, python } from '../test/python/python';
import { ROOT } from '../test/support/fixtures';
import { downloaded } from './support/page';

test.skip(!hasModules('the test in JupyterLab', 'jupyterlab', 'anywidget', 'torch'));
test.describe.configure({ mode: 'serial', timeout: 240_000 });
test.use({ viewport: { width: 1600, height: 1200 } });

const WAIT = { timeout: 60_000 };
const CELLS = [
  `import ckptscope, shutil, torch\nassert not shutil.which("node")\nckptscope.show(${JSON.stringify(join(ROOT, 'public/examples/spoiled-run'))})`,
  'model = torch.nn.Linear(64, 64)\ntuned = model.state_dict() | {"bias": model.bias + 1}\nckptscope.show(model, tuned)',
  'viewer = ckptscope.show({"large": torch.ones(4096, 4096), "small": torch.eye(8)})\nviewer',
  'print("sent", viewer.sent_bytes < 2**22)',
];

let folder: string;
let server: ChildProcess;
let address: string;

test.beforeAll(async () => {
  test.setTimeout(WAIT.timeout);
  folder = mkdtempSync(join(tmpdir(), 'ckptscope-notebook-'));
  const cells = CELLS.map((source, id) => ({
    id: `cell-${id}`,
    cell_type: 'code',
    source,
    metadata: {},
    outputs: [],
    execution_count: null,
  }));
  const metadata = { kernelspec: { name: 'python3', display_name: 'Python' } };
  const notebook = { cells, metadata, nbformat: 4, nbformat_minor: 5 };
  writeFileSync(join(folder, 'show.ipynb'), JSON.stringify(notebook));

  const token = randomUUID();
  const options = [
    '--no-browser --allow-root --ip=127.0.0.1 --port=0 --expose-app-in-browser',
    '--LabApp.news_url=None --LabApp.extension_manager=readonly',
    '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
  ].flatMap((line) => line.split(' '));
  const executable = python('-c', 'import sys; print(sys.executable)').stdout.trim();
  server = spawn(executable, ['-m', 'jupyterlab', ...options], {
    cwd: folder,
    env: { HOME: folder, PATH: folder, PYTHONPATH: join(ROOT, 'python'), JUPYTER_TOKEN: token },
  });
  let log = '';
  server.stderr!.on('data', (text) => (log += text));
  await expect.poll(() => log, WAIT).toMatch(/127\.0\.0\.1:[1-9]\d*\/lab/);
  address = `http://${/127\.0\.0\.1:[1-9]\d*/.exec(log)![0]}/lab/tree/show.ipynb?token=${token}`;
});

test.afterAll(async () => {
  if (server.kill()) await new Promise((resolve) => server.once('exit', resolve));
  rmSync(folder, { recursive: true });
});

async function run(page: Page, index: number) {
  const cell = page.locator('.jp-CodeCell').filter({ hasText: CELLS[index]!.split('\n')[0] });
  await cell.locator('.cm-content').click();
  await page.keyboard.press('Control+Enter');
  return { cell, frame: cell.frameLocator('iframe') };
}

test('shows a folder, two models and a large state dict, reading only what is looked at', async ({
  page,
}) => {
  await page.goto(address);
  await expect(page.getByText(/Python.* \| Idle/)).toBeVisible(WAIT);

  const { frame: spoiled } = await run(page, 0);
  await expect(spoiled.getByText(/Go back to/).first()).toBeVisible(WAIT);
  await expect(spoiled.getByRole('region', { name: 'Timeline' })).toBeVisible();
  await spoiled.getByRole('tab', { name: 'Tensor' }).click();
  await expect(spoiled.getByRole('tabpanel').locator('canvas').first()).toBeVisible(WAIT);
  await spoiled.getByRole('button', { name: 'Share', exact: true }).click();
  const saved = await downloaded(page, () =>
    spoiled.getByRole('button', { name: 'Save HTML file' }).click(),
  );
  expect(saved.toString()).toMatch(/^<!doctype html>/);

  const { frame: pair } = await run(page, 1);
  await expect(pair.getByText(/1 of 2 tensors/).first()).toBeVisible(WAIT);

  const { frame: large } = await run(page, 2);
  await expect(large.getByText('small').first()).toBeVisible(WAIT);
  await expect((await run(page, 3)).cell).toContainText('sent True', WAIT);
});
