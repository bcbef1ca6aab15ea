// The best way to show somebody else what is open.
import { summarise, type SummaryOptions } from '../../engine/summarise';
import { viewFragment } from './link';
import { session } from './session';
import { searchOf, siteSetting, urlOf } from './sharing-address';

/** Browsers take longer links, but little that people send them with does. */
export const LINK_CHARACTERS = 64_000;

export interface Offer {
  /** `served` by the command, a `site`'s own summary, `remote` files, `carried` in the link, or `none`. */
  readonly kind: 'served' | 'site' | 'remote' | 'carried' | 'none';
  /** With `none`, it holds the view without the local files. */
  readonly link: string;
  /** It leads to this computer, or to a private network. */
  readonly isPrivate: boolean;
  /** It holds an address with a query, as signed ones have. */
  readonly isSigned: boolean;
}

const PRIVATE_HOST = /^(localhost|\[::1\]|(127|10|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+)+)$/;

function linkWith(data: string | null): string {
  const url = new URL(location.href);
  url.search = searchOf(data !== null);
  url.hash = [viewFragment(), data && `data=${data}`].filter(Boolean).join('&');
  return url.href;
}

export async function offerOf(signal: AbortSignal): Promise<Offer> {
  const { inputs, catalog } = session.snapshot;
  const urls = inputs.flatMap((file) => urlOf(file) ?? []).map((url) => new URL(url));
  // What merely lay beside the checkpoints, such as a file of secrets, stays here.
  const skipped = new Set(catalog.skipped.map(({ file }) => file));
  const files = inputs.filter((file) => urlOf(file) === undefined && !skipped.has(file.path));
  const traits = {
    isPrivate: [location, ...urls].some(({ hostname }) => PRIVATE_HOST.test(hostname)),
    isSigned: urls.some(({ search }) => /sig|token/i.test(search)),
  };
  if (files.length > 0) {
    const mostCharacters = LINK_CHARACTERS - linkWith(' ').length;
    const data = await session.pool.run(
      'sharing.packFiles',
      { files, mostCharacters },
      { signal, lane: 'instant' },
    );
    return { ...traits, kind: data === null ? 'none' : 'carried', link: linkWith(data) };
  }
  const own = siteSetting('live') === undefined ? 'site' : 'served';
  return { ...traits, kind: searchOf(false) === '' ? own : 'remote', link: linkWith(null) };
}

const quoted = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** The command that makes a site which opens on this view. */
export function exportCommand(): string {
  const served = siteSetting('live');
  const own = session.snapshot.inputs.map((file) => urlOf(file) ?? file.path.split('/')[0] ?? '');
  const paths = served === undefined ? [...new Set(own)] : (JSON.parse(served) as string[]);
  const words = paths.map((path) => (path.startsWith('-') ? `./${path}` : path));
  return ['ckptscope', 'export', ...words, '--out', 'site', '--view', viewFragment()]
    .map(quoted)
    .join(' ');
}

export async function makeSummary(options: SummaryOptions): Promise<File> {
  const bytes = await summarise(session, options);
  return new File([bytes], `${session.snapshot.catalog.runs[0]?.name || 'summary'}.ckptscope`);
}
