// Takes the manual's pictures from the built page and its examples: `npm run screenshots`.
import { chromium } from '@playwright/test';
import { preview } from 'vite';
import { chromiumOptions } from '../test/support/chromium';

const PICTURES = [
  { name: 'graph', example: 'A forward pass that crashed', colorScheme: 'dark', tab: 'Graph' },
  {
    name: 'model',
    example: 'A language model and its fine-tune',
    colorScheme: 'dark',
    tab: 'Graph',
  },
  { name: 'changes', example: 'A run that spiked', colorScheme: 'light', tab: 'Changes' },
] as const;

/** Thumbnails and histograms arrive after the scan, and set no mark. */
const SETTLE_MS = 3000;

const server = await preview({ preview: { host: '127.0.0.1', port: 0 } });
const browser = await chromium.launch(chromiumOptions());
for (const { name, example, colorScheme, tab } of PICTURES) {
  const viewport = { width: 1440, height: 860 };
  const page = await browser.newPage({ viewport, colorScheme, deviceScaleFactor: 1.5 });
  await page.goto(server.resolvedUrls?.local[0] ?? '');
  await page.getByRole('button', { name: example }).click();
  await page.waitForFunction(() => performance.getEntriesByName('ckptscope:scanned').length > 0);
  await page.getByRole('tab', { name: tab }).click();
  await page.mouse.move(0, 0);
  await page.waitForTimeout(SETTLE_MS);
  await page.screenshot({ path: `docs/images/${name}.png` });
}
await browser.close();
await server.close();
