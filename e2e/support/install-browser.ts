// Where the machine has no Chromium or Chrome, Playwright fetches its own before the tests.
import { execSync } from 'node:child_process';
import { chromiumOptions } from '../../test/support/chromium';

export default function installBrowser() {
  if (!chromiumOptions().executablePath)
    execSync('npx playwright install chromium', { stdio: 'inherit' });
}
