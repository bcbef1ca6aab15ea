import { defineConfig } from '@playwright/test';
import { chromiumOptions } from './test/support/chromium';

const port = Number(process.env.PORT ?? 4173);

export default defineConfig({
  testDir: 'e2e',
  testMatch: '**/*.spec.ts',
  globalSetup: './e2e/support/install-browser.ts',
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    // Under a path, as on a project's GitHub Pages site.
    baseURL: `http://127.0.0.1:${port}/some/path/`,
    viewport: { width: 1440, height: 900 },
    launchOptions: chromiumOptions(),
  },
  webServer: {
    command: `vite preview --host 127.0.0.1 --port ${port} --strictPort --base /some/path/`,
    port,
  },
});
