import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Plugin } from 'vite';
import manifest from '../package.json' with { type: 'json' };

export const DISTRIBUTION = `${manifest.name}-${manifest.version}`;
export const WHEEL_FILE = `${DISTRIBUTION}-py3-none-any.whl`;

/** The wheel holds the built page, so the development server builds it when it is asked for. */
export function wheelOnDemand(): Plugin {
  return {
    name: 'wheel-on-demand',
    configureServer(server) {
      server.middlewares.use(`/${WHEEL_FILE}`, (_, response) => {
        const env = { ...process.env, NODE_ENV: 'production' };
        execFileSync('npm', ['run', 'build:python'], { env, shell: process.platform === 'win32' });
        response.setHeader('Content-Type', 'application/zip');
        response.end(readFileSync(`python/dist/${WHEEL_FILE}`));
      });
    },
  };
}
