// Keeps `?url=` in the page's address in step with the remote files that are open.
import type { RemoteFile } from '../../catalog/remote/paths';
import type { InputFile } from '../../model/origin';
import { session } from './session';

export interface OpenAddress {
  readonly address: string;
  readonly files: readonly RemoteFile[];
  readonly example: boolean;
}

/** What the command wrote into the page of a site, or into the page that it serves. */
export const siteSetting = (
  name: 'summary' | 'view' | 'live' | 'remote-bytes',
): string | undefined =>
  document.querySelector<HTMLMetaElement>(`meta[name="ckptscope-${name}"]`)?.content;

export const absolute = (address: string): string =>
  URL.canParse(address, location.href) ? new URL(address, location.href).href : address;

const known = new Map<string, OpenAddress>();

export function remember(entry: OpenAddress): void {
  known.set(entry.address, entry);
}

export const urlOf = ({ origin }: Pick<InputFile, 'origin'>): string | undefined =>
  origin.kind === 'url' ? origin.url : undefined;

/** Where some files of an address were closed, the others stand for themselves. */
export function openAddresses(): OpenAddress[] {
  const open = new Set(session.snapshot.inputs.map(urlOf));
  return [...known.values()].flatMap((entry) => {
    const files = entry.files.filter((file) => open.has(file.origin.url));
    if (files.length === entry.files.length) return [entry];
    return files.map((file) => ({ ...entry, address: file.origin.url, files: [file] }));
  });
}

/** The query that opens them. A site opens its own summary where its link names nothing else. */
export function searchOf(hasData: boolean, written = (address: string) => address): string {
  const folder = new URL('./', location.href).href;
  const addresses = [...new Set(openAddresses().map(({ address }) => address))];
  const site = siteSetting('summary');
  if (!hasData && site !== undefined && addresses.join() === absolute(site)) return '';
  return addresses
    .map(written)
    .map((address) => (address.startsWith(folder) ? `./${address.slice(folder.length)}` : address))
    .map((address) => `url=${encodeURIComponent(address).replace(/%2F|%3A/g, decodeURIComponent)}`)
    .join('&');
}

/** The files that came in the fragment's `data`, which stays for as long as all of them are open. */
let carried: readonly InputFile[] = [];

export function rememberCarried(files: readonly InputFile[]): void {
  carried = files;
}

function writeSearch(url = new URL(location.href)): void {
  url.search = searchOf(new URLSearchParams(url.hash.slice(1)).has('data'));
  if (url.href !== location.href) history.replaceState(null, '', url);
}

export function followOpenFiles(): void {
  let { inputs } = session.snapshot;
  session.subscribe((snapshot) => {
    if (snapshot.inputs === inputs) return;
    inputs = snapshot.inputs;
    const url = new URL(location.href);
    const open = new Set(inputs.map((file) => file.origin.id));
    if (carried.length === 0 || !carried.every((file) => open.has(file.origin.id))) {
      carried = [];
      url.hash = url.hash.replace(/(^#|&)data=[^&]*/, '');
    }
    writeSearch(url);
    if (inputs.length === 0) known.clear();
  });
  // Back changes the view and never the files.
  addEventListener('popstate', () => inputs.length > 0 && writeSearch());
}
