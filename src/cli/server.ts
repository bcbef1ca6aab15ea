import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import sirv from 'sirv';
import { QUESTION_TYPE, ROUTES, SALT_HEADER, SECRET } from '../backend/routes';
import { ScopeError, toScopeError, type ErrorKind } from '../model/errors';
import type { Access } from './access';
import type { Pages } from './pages';
import { sendBytes } from './serve-bytes';

/** Any port, since a tunnel may have another. Any other name is a site that points itself at this computer. */
const OWN_HOST = /^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i;
const QUESTION_BYTES = 128 * 2 ** 20;
const STATUSES: Partial<Record<ErrorKind, number>> = { internal: 500, malformed: 400 };

export interface Site {
  /** These two are the same for everybody, and need no secret. */
  readonly app: URL;
  readonly page: string;
  readonly access: Access;
  readonly pages: Pages;
}

function sendText(response: ServerResponse, status: number, text: string, type = 'plain'): void {
  response.writeHead(status, { 'Content-Type': `text/${type}; charset=utf-8` }).end(text);
}

function sendData(response: ServerResponse, bytes: Uint8Array): void {
  response
    .writeHead(200, { 'Content-Type': 'application/octet-stream', 'Content-Length': bytes.length })
    .end(bytes);
}

function questionOf(request: IncomingMessage): Promise<Uint8Array> {
  const { 'content-type': type, 'content-length': length } = request.headers;
  if (type === QUESTION_TYPE && Number(length) <= QUESTION_BYTES) return buffer(request);
  throw new ScopeError('malformed', 'This is not a question that ckptscope answers.');
}

export function requestListener({ app, page, access, pages }: Site): RequestListener {
  const sendAsset = sirv(fileURLToPath(app), { etag: true, extensions: [] });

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
    const [path = '', query] = url.slice(1).split('?', 2);
    const [first = ''] = path.split('/', 1);
    const notFound = (): void => sendText(response, 404, 'There is no such file.\n');
    const isForData = Object.values(ROUTES).includes(first);
    if (isForData && !access.allows(new URLSearchParams(query).get(SECRET))) {
      response.setHeader(SALT_HEADER, access.salt);
      return sendText(response, 401, 'Use the whole link that the ckptscope command printed.\n');
    }
    if (isForData) response.setHeader('Cache-Control', 'no-store');

    if (method === 'POST' && path === ROUTES.ask)
      return sendData(response, await pages.answer(await questionOf(request), signal));
    if (method !== 'GET' && method !== 'HEAD')
      return sendText(response, 405, 'It only serves files.\n');
    if (path === '' || path === 'index.html') return sendText(response, 200, page, 'html');
    if (path === ROUTES.renewal) return sendData(response, access.renewal);
    if (first !== ROUTES.files) return sendAsset(request, response, notFound);
    const origin = pages.files.get(path.slice(first.length + 1));
    return origin ? sendBytes(request, response, origin, signal) : notFound();
  }

  return (request, response) => {
    const connection = new AbortController();
    response.on('close', () => connection.abort());
    response.setHeader('Cache-Control', 'no-cache');
    response.setHeader('Referrer-Policy', 'no-referrer');
    response.setHeader('X-Content-Type-Options', 'nosniff');
    response.setHeader('X-Frame-Options', 'DENY');
    response.setHeader('Cross-Origin-Resource-Policy', 'same-origin');
    route(request, response, connection.signal).catch((error: unknown) => {
      const { kind, message } = toScopeError(error);
      if (response.headersSent) response.destroy();
      else sendText(response, STATUSES[kind] ?? 410, `${message}\n`);
    });
  };
}
