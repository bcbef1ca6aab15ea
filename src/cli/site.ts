// What a served page and an exported one have in common.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { checkpointsOf, type Catalog } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import type { InputFile, Origin } from '../model/origin';
import { storedPartsOf } from '../model/derived';
import { denseOf } from '../values/pieces';

const attribute = (text: string): string =>
  text.replace(/[&"<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** The app's page, with settings that `siteSetting` reads there. */
export async function pageWith(
  app: URL,
  settings: Readonly<Record<string, string | undefined>>,
): Promise<string> {
  const page = await readFile(new URL('index.html', app), 'utf8').catch(() => {
    throw new ScopeError('unavailable', 'The app is not built. Run "npm run build".');
  });
  const tags = Object.entries(settings).flatMap(([name, content]) =>
    content ? `  <meta name="ckptscope-${name}" content="${attribute(content)}" />\n  ` : [],
  );
  return page.replace('</head>', (end) => tags.join('') + end);
}

/** The folder names the version of the bytes, so an address never leads to other bytes than it did. */
function pathOf(origin: Origin, name: string): string {
  const version = createHash('sha256').update(origin.id).digest('hex').slice(0, 16);
  const plainName = name.replace(/.*\//s, '').replace(/[\\:*?"<>|\p{Cc}]|^\.*$/gu, '_');
  return `files/${version}/${plainName}`;
}

export interface Published {
  /** By origin id. */
  readonly paths: ReadonlyMap<string, string>;
  /** By path. */
  readonly origins: ReadonlyMap<string, Origin>;
}

/**
 * The checkpoints' own files, and values that were decoded from them; nothing that merely lies beside
 * them. With `inflated`, compressed bytes are published unpacked, so that a range costs only itself.
 */
export function publish(
  catalog: Catalog,
  inputs: readonly InputFile[],
  { inflated }: { inflated: boolean },
): Published {
  const names = new Map(inputs.map(({ path, origin }) => [origin.id, path]));
  const paths = new Map<string, string>();
  const origins = new Map<string, Origin>();
  const seen = new Set<string>();
  function add(origin: Origin): void {
    if (seen.has(origin.id)) return;
    seen.add(origin.id);
    if (origin.kind === 'joined') for (const span of origin.spans) add(span.origin);
    else if (origin.kind === 'inflated' && !inflated) add(origin.span.origin);
    else {
      const path = pathOf(origin, names.get(origin.id) ?? 'values.bin');
      paths.set(origin.id, path);
      origins.set(path, origin);
    }
  }

  const checkpoints = checkpointsOf(catalog);
  const own = new Set(checkpoints.flatMap(({ files }) => files));
  for (const { path, origin } of inputs) if (own.has(path)) add(origin);
  for (const tensor of checkpoints.flatMap(({ tensors }) => tensors).flatMap(storedPartsOf))
    for (const { origin } of denseOf(tensor)?.pieces ?? []) add(origin);
  return { paths, origins };
}
