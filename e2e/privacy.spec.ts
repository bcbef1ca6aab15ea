import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@playwright/test';
import { ROOT } from '../test/support/fixtures';
import { downloaded, openCase, openPaths, showTab } from './support/page';
import { safetensorsOf } from '../test/support/runs';

async function visitEveryTab(page) {
  for (const tab of await page.getByRole('tablist', { name: 'Views' }).getByRole('tab').all()) {
    await tab.click();
    await expect(page.locator('[data-state=loading]')).toHaveCount(0);
  }
}

test("opening local files asks for nothing but the site's own files", async ({
  page,
  context,
  baseURL,
}) => {
  const requests = [];
  context.on('request', (request) => requests.push(request));
  const complaints = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('websocket', (socket) => complaints.push(socket.url()));
  for (const name of ['run-spike-then-nan', 'onnx-external-data', 'rust-exec-series']) {
    await openCase(page, name);
    await visitEveryTab(page);
  }
  const built = readdirSync(join(ROOT, 'dist'), { recursive: true }).map((path) => baseURL + path);
  const sent = requests
    .filter((request) => !/^(blob|data):/.test(request.url()))
    .map((request) => `${request.method()} ${request.url()}`);
  expect(sent.some((line) => line.includes('web-worker'))).toBe(true);
  expect(sent.filter((line) => ![baseURL, ...built].some((url) => line === `GET ${url}`))).toEqual(
    [],
  );
  expect(complaints).toEqual([]);
});

test('the policy refuses text as code, in the page and in its workers', async ({ page }) => {
  await openCase(page, 'safetensors-cnn');
  // DevTools lifts the policy while it evaluates, so the attempt is made from a later task.
  const attempt = `new Promise((resolve) => setTimeout(() => {
    try { resolve(new Function('return "ran"')()); } catch (error) { resolve(error.name); }
  }))`;
  expect(await page.evaluate(attempt)).toBe('EvalError');
  expect(page.workers().length).toBeGreaterThan(0);
  for (const worker of page.workers()) expect(await worker.evaluate(attempt)).toBe('EvalError');
});

test('names from a file stay text in every view, the address and the CSV', async ({
  page,
}, info) => {
  const names = ['<img src=x onerror=alert(1)>', '__proto__', '=1+1', 'a&tab=graph#\u001b[31m'];
  const paths = [1, 2].map((step) => {
    const weights = names.map((name, index) => [
      name,
      [step === 2 && index === 0 ? NaN : step + 2 * index, step + 2 * index + 1],
    ]);
    const metadata = { '<b>key</b>': '<script>alert(2)</script>' };
    const path = info.outputPath(`step_${step}.safetensors`);
    writeFileSync(path, safetensorsOf(Object.fromEntries(weights), metadata));
    return path;
  });
  await openPaths(page, paths);
  await expect(page.getByRole('region', { name: 'Verdict' })).toContainText(names[0]);
  await visitEveryTab(page);
  await expect(page.getByRole('complementary')).toContainText('<script>alert(2)</script>');
  await expect(page.locator('img[src=x], body script')).toHaveCount(0);

  await showTab(page, 'Table');
  await page.getByRole('row', { name: /a&tab/ }).click();
  await expect
    .poll(() => new URLSearchParams(new URL(page.url()).hash.slice(1)).get('tensor'))
    .toBe(names[3]);
  const csv = (
    await downloaded(page, () => page.getByRole('button', { name: 'Export CSV' }).click())
  ).toString();
  expect(csv).toContain("\n'=1+1,");
  expect(csv).toContain('\n__proto__,');
});
