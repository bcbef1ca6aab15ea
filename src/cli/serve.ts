import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { ROUTES, SECRET } from '../backend/routes';
import type { Session } from '../engine/session';
import { ScopeError } from '../model/errors';
import { Access, userKey } from './access';
import { openBrowser } from './browser';
import { inputsAt, isAddress } from './inputs';
import { Pages } from './pages';
import { requestListener } from './server';
import { pageWith } from './site';
import { say, warn } from './terminal';
import { keepWatching, stateLine, type WatchOptions } from './watch';

export interface ServeOptions extends WatchOptions {
  readonly app: URL;
  readonly port?: number;
  readonly opensBrowser: boolean;
}

const USUAL_PORT = 7447;
const PORTS_TRIED = 100;
const REVIEW_MS = 1000;

async function listen(server: Server, wanted: number | undefined): Promise<number> {
  for (let port = wanted ?? USUAL_PORT; ; port++) {
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening');
      return (server.address() as AddressInfo).port;
    } catch (error) {
      if (wanted === undefined && port < USUAL_PORT + PORTS_TRIED) continue;
      const isTaken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
      const cause = isTaken ? 'is in use' : 'may not be used';
      throw new ScopeError('unavailable', `Port ${port} ${cause}. Give another with --port.`);
    }
  }
}

/** Runs until the process is stopped. */
export async function serve(
  session: Session,
  paths: readonly string[],
  options: ServeOptions,
): Promise<never> {
  const { app } = options;
  await session.open(await inputsAt(session, paths));
  const page = await pageWith(app, { served: 'true' });
  const key = await userKey();
  const server = createServer();
  const port = await listen(server, options.port);
  const places = paths.map((path) => (isAddress(path) ? path : resolve(path)));
  const access = new Access(key, port, places);
  const query = `?${SECRET}=${access.secret}`;
  const pages = new Pages(session, paths, (id) => `${ROUTES.files}/${id}${query}`);
  server.on('request', requestListener({ app, page, access, pages }));
  setInterval(() => pages.review(), REVIEW_MS);

  const link = `http://127.0.0.1:${port}/${query}`;
  const isOverSsh = process.env.SSH_CONNECTION !== undefined;
  say(link, stateLine('Serving', session), 'Whoever has this link can read these checkpoints.');
  if (isOverSsh)
    say(`On your own computer, first run: ssh -N -L ${port}:127.0.0.1:${port} ${hostname()}`);
  else if (options.opensBrowser && process.stdout.isTTY)
    openBrowser(link).catch((error: Error) => warn(error.message));
  return keepWatching(session, paths, options);
}
