import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@playwright/test';
import { COMMAND, inputOf } from '../test/support/fixtures';
import { hasWebKit, startWebKit } from './support/webkit';

let page;
test.afterEach(() => page?.stop());

const marked = (name) =>
  expect
    .poll(() => page.evaluate(`performance.getEntriesByName('ckptscope:${name}').length`), {
      timeout: 60_000,
      message: name,
    })
    .toBeGreaterThan(0);
const press = (text) => page.click(`//button[contains(., "${text}")]`);
const verdict = () => page.evaluate(`document.querySelector('[aria-label=Verdict]').textContent`);

/** The files that lie beside the first one whose name matches. */
function filesBeside(name, pattern) {
  const all = readdirSync(inputOf(name), { recursive: true, encoding: 'utf8' });
  const folder = join(inputOf(name), dirname(all.find((path) => pattern.test(path))));
  return readdirSync(folder).map((file) => join(folder, file));
}

test('the main job works in WebKit', async ({ baseURL }, info) => {
  test.skip(!hasWebKit, 'WebKitWebDriver or xvfb-run is not installed.');
  page = await startWebKit();

  for (const files of [
    filesBeside('run-spike-then-nan', /\.pt$/),
    filesBeside('dcp-rank-missing', /\.metadata$/),
  ]) {
    await page.goto('about:blank');
    await page.goto(baseURL);
    await page.type('//input[@aria-label="Open files"]', files.join('\n'));
    await marked('scanned');
    const report = JSON.parse(
      String(execFileSync(process.execPath, [COMMAND, 'report', ...files])),
    );
    await expect.poll(verdict).toContain(report.verdict.lines[0]);
  }

  await page.goto('about:blank');
  await page.goto(baseURL);
  await press('A language model and its fine-tune');
  await marked('scanned');
  expect(await page.evaluate(`document.querySelector('[role=tree]').clientHeight`)).toBeGreaterThan(
    200,
  );
  for (const tab of ['Overview', 'Graph', 'Tensor', 'Changes', 'Compare', 'Table']) {
    await page.click(`//*[@role="tab" and .="${tab}"]`);
    await expect
      .poll(() => page.evaluate(`document.querySelectorAll('[data-state=loading]').length`))
      .toBe(0);
    if (tab === 'Graph') await marked('graph-drawn');
    if (tab === 'Tensor') await marked('heatmap-drawn');
    expect(await page.evaluate(`document.querySelector('[role=alert]')?.textContent`)).toBeNull();
    writeFileSync(info.outputPath(`${tab}.png`), await page.screenshot());
  }
});
