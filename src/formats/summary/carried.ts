// Small files inside a link: `data` is base64url of zlib-compressed MessagePack, whose checksum shows damage.
import { zlibSync } from 'fflate';
import * as v from 'valibot';
import { blobOrigin } from '../../bytes/blob';
import { sourceOf } from '../../bytes/sources';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { InputFile } from '../../model/origin';
import { pack, unpack } from './packing';

const VERSION = 1;
/** Files larger than this together are not tried, and a link that unpacks to more is refused. */
export const CARRIED_BYTES = 16 * 2 ** 20;

const Carried = v.object({
  version: v.number(),
  files: v.array(v.tuple([v.string(), v.instance(Uint8Array)])),
});

/** Null where the files are too large for `mostCharacters`. */
export async function packFiles(
  inputs: readonly InputFile[],
  mostCharacters: number,
): Promise<string | null> {
  const framed = inputs.reduce(
    (bytes, { path, origin }) => bytes + origin.size + 3 * path.length + 16,
    64,
  );
  if (framed > CARRIED_BYTES) return null;
  const files = await Promise.all(
    inputs.map(async ({ path, origin }) => [path, await sourceOf(origin).read(0, origin.size)]),
  );
  const bytes = zlibSync(pack({ version: VERSION, files }), { level: 9 });
  if (bytes.length * 4 > mostCharacters * 3) return null;
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

async function inflate(data: string): Promise<Uint8Array> {
  const base64 = data.replaceAll('-', '+').replaceAll('_', '/');
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  let length = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((length += chunk.length) > CARRIED_BYTES) controller.error();
      else controller.enqueue(chunk);
    },
  });
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(inflated.pipeThrough(bounded)).arrayBuffer());
}

/** In version 1, files that were opened beside others of their paths lie in a folder `B`, `C` and so on. */
function inBatches(files: readonly InputFile[]): InputFile[] {
  const paths = new Set(files.map(({ path }) => path));
  const parts = files.map(({ path }) => /^(([B-Z])\2*)\/(.+)$/s.exec(path));
  const batches = new Set(parts.flatMap((it) => (it && paths.has(it[3]!) ? it[1] : [])));
  return files.map((file, at) => {
    const [, batch, , path = ''] = parts[at] ?? [];
    return batches.has(batch) ? { ...file, path, batch } : file;
  });
}

export async function unpackFiles(data: string): Promise<InputFile[]> {
  const document = await inflate(data)
    .then(unpack)
    .catch(() => undefined);
  if (v.is(v.object({ version: v.pipe(v.number(), v.gtValue(VERSION)) }), document))
    throw new ScopeError('unsupported', 'The files in this link were packed by a newer ckptscope.');
  if (!v.is(Carried, document)) {
    const message =
      'The files in this link are damaged: it was probably cut short on its way. Ask for it again, as an attachment.';
    throw new ScopeError('malformed', message);
  }
  checkLimit('files', document.files.length);
  return inBatches(
    document.files.map(([path, bytes]) => ({ path, origin: blobOrigin(new Blob([bytes])) })),
  );
}
