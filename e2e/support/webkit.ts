// WebKitGTK, the engine of Safari, through its WebDriver on a virtual display.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect } from '@playwright/test';
import { findProgram } from '../../test/support/chromium';

const [driver, display] = [findProgram('WebKitWebDriver'), findProgram('xvfb-run')];

export const hasWebKit = Boolean(driver && display);

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export async function startWebKit() {
  const port = await freePort();
  const child = spawn(display, ['-a', '-s', '-screen 0 1440x1000x24', driver, `--port=${port}`], {
    detached: true,
    stdio: 'ignore',
  });
  const stop = () => process.kill(-child.pid);
  async function ask(path: string, body?: object) {
    const init = body && { method: 'POST', body: JSON.stringify(body) };
    const { value } = await (await fetch(`http://127.0.0.1:${port}${path}`, init)).json();
    if (value?.error) throw new Error(`${value.error}: ${value.message}`);
    return value;
  }
  try {
    await expect(() => ask('/status')).toPass({ timeout: 20_000 });
    const { sessionId } = await ask('/session', { capabilities: {} });
    const send = (path: string, body?: object) => ask(`/session/${sessionId}/${path}`, body);
    await send('timeouts', { implicit: 30_000 });
    await send('window/rect', { width: 1440, height: 960 });
    const find = async (xpath: string) =>
      Object.values(await send('element', { using: 'xpath', value: xpath }))[0] as string;
    return {
      stop,
      goto: (url: string) => send('url', { url }),
      evaluate: (script: string) => send('execute/sync', { script: `return ${script}`, args: [] }),
      click: async (xpath: string) => send(`element/${await find(xpath)}/click`, {}),
      type: async (xpath: string, text: string) =>
        send(`element/${await find(xpath)}/value`, { text }),
      screenshot: async () => Buffer.from(await send('screenshot'), 'base64'),
    };
  } catch (error) {
    stop();
    throw error;
  }
}
