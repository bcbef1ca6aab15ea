import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { findProgram } from '../../test/support/chromium';
import { ROOT } from '../../test/support/fixtures';
import { startHost } from '../../test/support/host';

export const NGINX = findProgram('nginx');

const configOf = (folder: string, appPort: string, storePort: string) => `
daemon off;
master_process off;
pid ${folder}/pid;
error_log ${folder}/errors;
events {}
http {
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${folder}/${kind};`).join(' ')}
  types { text/html html; text/css css; text/javascript js; application/wasm wasm; image/svg+xml svg; }
  default_type application/octet-stream;
  log_format counted '$bytes_sent $request_method $uri';
  access_log ${folder}/log counted;
  server {
    listen 127.0.0.1:${appPort};
    location /tools/scope/ { alias "${ROOT}/dist/"; }
    location /same/ { alias ${folder}/files/; }
  }
  server {
    listen 127.0.0.1:${storePort};
    add_header Access-Control-Allow-Origin * always;
    location /exposed/ {
      alias ${folder}/files/;
      add_header Access-Control-Allow-Origin * always;
      add_header Access-Control-Expose-Headers "Content-Range, ETag" always;
    }
    location /hidden/ { alias ${folder}/files/; }
    location /whole/ { alias ${folder}/files/; max_ranges 0; }
    location /denied/ { return 403; }
    location /closed/ { alias ${folder}/files/; add_header X-No-Cors 1; }
  }
}`;

/**
 * Serves the built app under a sub-path, and the folder `files` both beside it and from another
 * origin, there under one prefix for each way in which stores are set up.
 */
export async function startNginx() {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-nginx-'));
  mkdirSync(join(folder, 'files'));
  const spare = [await startHost(() => {}), await startHost(() => {})];
  const [app, store] = spare.map(({ url }) => new URL(url)) as [URL, URL];
  for (const host of spare) host.close();
  writeFileSync(join(folder, 'nginx.conf'), configOf(folder, app.port, store.port));
  const child = spawn(NGINX!, ['-e', join(folder, 'errors'), '-c', join(folder, 'nginx.conf')]);
  await expect(() => fetch(store)).toPass();
  return {
    files: join(folder, 'files'),
    app: `${app.origin}/tools/scope/`,
    at: (prefix: string, path: string) =>
      `${prefix === 'same' ? app.origin : store.origin}/${prefix}/${path}`,
    /** The requests for a path, and the bytes that were sent for them, headers included. */
    traffic(path: string) {
      const lines = readFileSync(join(folder, 'log'), 'utf8')
        .split('\n')
        .filter((line) => line.endsWith(path));
      return {
        requests: lines.length,
        bytes: lines.reduce((sum, line) => sum + parseInt(line), 0),
      };
    },
    async stop() {
      child.kill();
      await once(child, 'exit');
      rmSync(folder, { recursive: true });
    },
  };
}
