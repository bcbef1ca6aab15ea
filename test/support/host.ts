// A small file host on loopback, whose faults a test chooses.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export async function startHost(handler: Handler) {
  const requests: { method?: string; url: string; range?: string }[] = [];
  const server = createServer((request, response) => {
    requests.push({ method: request.method, url: request.url!, range: request.headers.range });
    handler(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

export interface Manner {
  etag?: string;
  hidesContentRange?: boolean;
  /** Breaks the connection after this many bytes of the body. */
  dropsAfter?: number;
}

/** Answers as a host with ranges does. */
export function sendFile(
  request: IncomingMessage,
  response: ServerResponse,
  bytes: Uint8Array | undefined,
  manner: Manner = {},
) {
  if (!bytes) return void response.writeHead(404).end();
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? '') ?? [];
  if (Number(first) >= bytes.length) return void response.writeHead(416).end();
  const start = Number(first ?? 0);
  const body = bytes.subarray(start, last ? Number(last) + 1 : undefined);
  const range = `bytes ${start}-${start + body.length - 1}/${bytes.length}`;
  response.writeHead(first ? 206 : 200, {
    'Content-Length': body.length,
    ETag: manner.etag ?? '"1"',
    ...(first && !manner.hidesContentRange && { 'Content-Range': range }),
  });
  if (body.length <= (manner.dropsAfter ?? Infinity)) response.end(body);
  else
    response.write(body.subarray(0, manner.dropsAfter), () =>
      setTimeout(() => response.destroy(), 20),
    );
}
