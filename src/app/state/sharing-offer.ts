// The best way to show somebody else what is open.
import { sum } from 'd3';
import { summarise, type SummaryOptions } from '../../engine/summarise';
import { leftOutOf } from '../../exchange/privacy/contents';
import { withoutCredentials } from '../../exchange/privacy/credentials';
import { Redactor } from '../../exchange/privacy/redactor';
import { SINGLE_PAGE, singlePageOf, WORKER_ID } from '../../exchange/single-page';
import { CARRIED_BYTES } from '../../formats/summary/carried';
import { checkpointsOf, type Catalog } from '../../model/checkpoint';
import { ScopeError } from '../../model/errors';
import { viewFragment } from './link';
import { backend } from './session';
import { isSinglePage, notebookFrame, searchOf, siteSetting, urlOf } from './sharing-address';

/** Browsers take longer links, but little that people send them with does. */
export const LINK_CHARACTERS = 64_000;

export interface Offer {
  /** `served` by the command, a `site`'s own summary, `remote` files, `carried` in the link, a single HTML `file`, or `none`. */
  readonly kind: 'served' | 'site' | 'remote' | 'carried' | 'file' | 'notebook' | 'none';
  /** With `none`, it holds the view without the local files. */
  readonly link: string;
  /** It leads to this computer, or to a private network. */
  readonly isPrivate: boolean;
  /** The link with the signatures of its addresses, where they have any. */
  readonly signedLink?: string;
  /** The credentials and the like that nothing which is made here holds. */
  readonly leftOut: readonly string[];
}

const PRIVATE_HOST = /^(localhost|\[::1\]|(127|10|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+)+)$/;

/** The view, under the names that a summary gives. */
function cleanView(): string {
  const { catalog } = backend.snapshot;
  const redactor = new Redactor(catalog);
  leftOutOf(catalog, redactor);
  return redactor.view(viewFragment());
}

/** A signature is made of several parameters, and none is of use without the rest. */
function unsigned(address: string): string {
  const isSigned = withoutCredentials(address, () => undefined) !== address;
  return isSigned ? address.replace(/\?.*/s, '') : address;
}

function linkWith(view: string, data: string | null, signed = false): string {
  const url = new URL(location.href);
  url.search = searchOf(data !== null, signed ? undefined : unsigned);
  url.hash = [view, data && `data=${data}`].filter(Boolean).join('&');
  url.username = url.password = '';
  return url.href;
}

/** What does not come from these remote files, which the link names by their addresses. */
function localPart(catalog: Catalog, remote: ReadonlySet<string>): Catalog {
  const isLocal = (file: string): boolean => !remote.has(file);
  const runs = catalog.runs.map((run) => ({
    ...run,
    checkpoints: run.checkpoints.filter(({ files }) => files.some(isLocal)),
  }));
  return {
    ...catalog,
    runs: runs.filter(({ checkpoints }) => checkpoints.length > 0),
    errors: catalog.errors.filter(({ file }) => isLocal(file)),
  };
}

async function linkData(mostCharacters: number, signal: AbortSignal): Promise<string | null> {
  const { inputs, catalog } = backend.snapshot;
  const remote = new Set(
    inputs.filter((file) => urlOf(file) !== undefined).map(({ path }) => path),
  );
  const local = localPart(catalog, remote);
  const isSummary = catalog.diagnosis !== undefined;
  const bytes = isSummary
    ? sum(inputs, ({ origin }) => origin.size)
    : sum(checkpointsOf(local), ({ bytes }) => bytes);
  if (bytes > CARRIED_BYTES) return null;
  // A scan would fetch the remote files, and its findings would be of them too.
  const { measurements, diagnosis, complete } =
    remote.size > 0 ? backend.snapshot : await backend.scan();
  const parts = {
    catalog: local,
    measurements,
    diagnosis: complete && remote.size === 0 ? diagnosis : undefined,
  };
  return backend.pool.run(
    'sharing.linkData',
    { parts, mostCharacters },
    { signal, lane: 'instant' },
  );
}

export async function offerOf(signal: AbortSignal): Promise<Offer> {
  const { inputs, catalog } = backend.snapshot;
  if (notebookFrame())
    return { kind: 'notebook', link: '', isPrivate: true, leftOut: leftOutOf(catalog) };
  // Its address is a path on this computer.
  if (isSinglePage()) return { kind: 'file', link: '', isPrivate: true, leftOut: [] };
  const urls = inputs.flatMap((file) => urlOf(file) ?? []).map((url) => new URL(url));
  const hasLocal = urls.length < inputs.length;
  const view = cleanView();
  const data = hasLocal
    ? await linkData(LINK_CHARACTERS - linkWith(view, ' ', true).length, signal)
    : null;
  const [link, signedLink] = [linkWith(view, data), linkWith(view, data, true)];
  const own = siteSetting('served') ? 'served' : 'site';
  const hosted = searchOf(false) === '' ? own : 'remote';
  return {
    kind: hasLocal ? (data === null ? 'none' : 'carried') : hosted,
    link,
    signedLink: signedLink === link ? undefined : signedLink,
    isPrivate: [location, ...urls].some(({ hostname }) => PRIVATE_HOST.test(hostname)),
    leftOut: leftOutOf(catalog),
  };
}

const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The command that makes a site which opens on this view. */
export function exportCommand({
  withValues,
  signed,
}: {
  withValues: boolean;
  signed: boolean;
}): string | undefined {
  // A browser does not tell the folders of dropped files, and these differ in nothing else.
  if (backend.snapshot.inputs.some(({ batch }) => batch !== undefined)) return undefined;
  const served = backend.snapshot.command?.paths ?? [];
  const own = backend.snapshot.inputs.map((file) => urlOf(file) ?? file.path.split('/')[0] ?? '');
  const paths = [...new Set([...served, ...own])];
  const words = paths.map((path) =>
    path.startsWith('-') ? `./${path}` : signed ? path : unsigned(path),
  );
  const flags = withValues ? ['--with-values'] : [];
  return ['ckptscope', 'export', ...words, '--out', 'site', ...flags, '--view', viewFragment()]
    .map(quoted)
    .join(' ');
}

async function emptyPage(signal?: AbortSignal): Promise<string> {
  const page =
    notebookFrame()?.srcdoc ??
    (await fetch(SINGLE_PAGE, { signal }).then(
      (answer) => answer.text(),
      () => '',
    ));
  signal?.throwIfAborted();
  if (page.includes(`id="${WORKER_ID}"`)) return page;
  const message = `This page's host did not give ${SINGLE_PAGE}. Run "ckptscope export PATH --out run.html".`;
  throw new ScopeError('unavailable', message);
}

/** `html` holds the app too, and opens on this view. */
export async function makeSummary(
  kind: 'ckptscope' | 'html',
  options: SummaryOptions,
): Promise<File> {
  const app = kind === 'html' && (await emptyPage(options.signal));
  const { bytes } = await summarise(backend, { ...options, view: viewFragment() });
  const name = backend.snapshot.catalog.runs[0]?.name || 'summary';
  return new File([app ? singlePageOf(app, bytes, cleanView()) : bytes], `${name}.${kind}`);
}
