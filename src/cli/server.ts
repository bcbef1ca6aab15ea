import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';
import { ROUTES } from '../engine/far-protocol';
import type { Session } from '../engine/session';
import { encodePath } from '../bytes/http/address';
import { writeSummary } from '../exchange/summary/write';
import type { Catalog } from '../model/checkpoint';
import { toScopeError } from '../model/errors';
import type { Origin } from '../model/origin';
import { sendBytes } from './serve-bytes';
import { sendMeasurements } from './serve-measurements';
import { publish } from './site';

/** Any port, since a tunnel may have another. Any other name is a site that points itself at this computer. */
const OWN_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;

export interface Served {
  readonly app: URL;
  readonly page: string;
  readonly session: Session;
  /** What to show: the same object for as long as that stays the same. */
  catalog(): Catalog;
}

interface Listing {
  readonly catalog: Catalog;
  readonly etag: string;
  readonly files: ReadonlyMap<string, string>;
  /** By the path of their address. Nothing is ever looked up on disk by what a request says. */
  readonly origins: ReadonlyMap<string, Origin>;
}

function sendText(response: ServerResponse, status: number, text: string, type = 'plain'): void {
  response.writeHead(status, { 'Content-Type': `text/${type}; charset=utf-8` }).end(text);
}

export function appServer(served: Served): Server {
  const { session } = served;
  const sendAsset = sirv(fileURLToPath(served.app), { etag: true, extensions: [] });
  let listing: Listing | undefined;

  function currentListing(): Listing {
    const catalog = served.catalog();
    if (listing?.catalog === catalog) return listing;
    const { paths, origins } = publish(catalog, session.snapshot.inputs, { inflated: true });
    const addressed = new Map([...origins].map(([path, origin]) => [encodePath(path), origin]));
    return (listing = { catalog, etag: `"${randomUUID()}"`, files: paths, origins: addressed });
  }

  async function route(
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const { method, headers, url = '' } = request;
    if (!OWN_HOST.test(headers.host ?? ''))
      return sendText(
        response,
        403,
        'ckptscope answers only as localhost. Reach it through "ssh -L".\n',
      );
    const path = url.slice(1).replace(/\?.*/s, '');
    if (method === 'POST' && path === ROUTES.measure)
      return sendMeasurements(request, response, session, signal);
    if (method !== 'GET' && method !== 'HEAD')
      return sendText(response, 405, 'It only serves files.\n');
    if (path === '' || path === 'index.html') return sendText(response, 200, served.page, 'html');

    const { catalog, etag, files, origins } = currentListing();
    const origin = origins.get(path);
    if (origin) return sendBytes(request, response, origin, signal);
    if (path === ROUTES.version) return sendText(response, 200, etag);
    if (path !== ROUTES.listing)
      return sendAsset(request, response, () =>
        sendText(response, 404, 'There is no such file.\n'),
      );
    // Whole, whatever range is asked for, since it may have changed by the next request.
    const { measurements } = session.snapshot;
    const summary = writeSummary({
      catalog,
      measurements,
      files,
      served: true,
      withValues: true,
    }).bytes;
    response
      .writeHead(200, { 'Content-Type': 'application/octet-stream', ETag: etag })
      .end(summary);
  }

  return createServer((request, response) => {
    const connection = new AbortController();
    response.on('close', () => connection.abort());
    response.setHeader('Cache-Control', 'no-cache');
    response.setHeader('X-Content-Type-Options', 'nosniff');
    response.setHeader('X-Frame-Options', 'DENY');
    response.setHeader('Cross-Origin-Resource-Policy', 'same-origin');
    route(request, response, connection.signal).catch((error: unknown) => {
      const { kind, message } = toScopeError(error);
      if (response.headersSent) response.destroy();
      else sendText(response, kind === 'internal' ? 500 : 410, `${message}\n`);
    });
  });
}
