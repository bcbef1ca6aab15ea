import * as v from 'valibot';
import { hubAdvice, StatusFailure } from '../../bytes/http/failures';
import { contacting } from '../../bytes/http/probe';
import { bodyUpTo, request } from '../../bytes/http/request';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { FileAddress, RepositoryAddress } from '../../bytes/http/address';

const PAGE_BYTES = 32 * 2 ** 20;

const Page = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(
    v.object({
      type: v.string(),
      path: v.string(),
      size: v.optional(v.number()),
      lfs: v.nullish(v.object({ oid: v.optional(v.string()) })),
    }),
  ),
);

/** Each file costs a request to recognise, so what plainly is no checkpoint is left by its name. */
const CLUTTER =
  /(^|\/)(\.git\w*|licen[sc]e|(tokenizer(?!\.json)|vocab)[^/]*\.(json|bpe))$|\.(md|txt|py|ipynb|jinja|ya?ml|png|jpe?g|gif|webp|svg|mp[34]|wav|pdf|html|parquet|model)$/i;

async function pageAt(url: string, signal: AbortSignal): Promise<{ text: string; next?: string }> {
  const answer = await request(url, { signal });
  const text = (await (await bodyUpTo(answer, PAGE_BYTES))?.text()) ?? '';
  const next = /<([^>]+)>\s*;\s*rel="?next/.exec(answer.headers.get('link') ?? '')?.[1];
  return { text, next: next && new URL(next, url).href };
}

function explain(error: unknown): never {
  if (!(error instanceof StatusFailure)) throw error;
  throw new ScopeError(
    'unavailable',
    `Hugging Face answered ${error.status}: the repository or its revision does not exist, or it is private. ` +
      hubAdvice(),
  );
}

export async function listRepository(
  repository: RepositoryAddress,
  signal: AbortSignal,
): Promise<(FileAddress & { size?: number; sha256?: string })[]> {
  const files = [];
  const visited = new Set<string>();
  let entries = 0;
  for (let next: string | undefined = repository.listUrl; next && !visited.has(next);) {
    const url: string = next;
    visited.add(url);
    const page = await contacting(url, () => pageAt(url, signal), signal).catch(explain);
    const listed = v.safeParse(Page, page.text);
    if (!listed.success)
      throw new ScopeError('malformed', 'Hugging Face did not answer with a list of files.');
    checkLimit('files', (entries += Math.max(listed.output.length, 1)));
    for (const { type, path, size, lfs } of listed.output) {
      // A gated repository shows stars in its place.
      const sha256 = /^[a-f\d]{64}$/.exec(lfs?.oid ?? '')?.[0];
      if (type === 'file' && !CLUTTER.test(path))
        files.push({ ...repository.fileAt(path), size, sha256 });
    }
    next = page.next;
  }
  if (files.length === 0) throw new ScopeError('unsupported', 'It holds no checkpoint files.');
  return files;
}
