// Keeps `?url=` in the page's address in step with the remote files that are open.
import type { RemoteFile } from '../../catalog/remote/paths';
import { WORKER_ID } from '../../exchange/single-page';
import type { InputFile } from '../../model/origin';
import { backend } from './session';

export interface OpenAddress {
  readonly address: string;
  readonly files: readonly RemoteFile[];
}

/** What the command wrote into the page of a site, or into the page that it serves. */
export const siteSetting = (name: 'summary' | 'view' | 'served'): string | undefined =>
  document.querySelector<HTMLMetaElement>(`meta[name="ckptscope-${name}"]`)?.content;

/** The app is one HTML file, with nothing beside it and no way to any host. */
export const isSinglePage = (): boolean => document.getElementById(WORKER_ID) !== null;

/** The frame in which `ckptscope.show` has put the page. It lists the kernel's files. */
export const notebookFrame = (): HTMLIFrameElement | null =>
  frameElement?.hasAttribute('data-ckptscope-inputs') ? (frameElement as HTMLIFrameElement) : null;

export const absolute = (address: string): string =>
  URL.canParse(address, location.href) ? new URL(address, location.href).href : address;

const known = new Map<string, OpenAddress>();

/** Those of the page's link that have not opened. They stay in it, since the next try may succeed. */
let unreached: readonly string[] = [];

export function remember(entry: OpenAddress): void {
  known.set(entry.address, entry);
  unreached = unreached.filter((address) => address !== entry.address);
}

export const urlOf = ({ origin }: Pick<InputFile, 'origin'>): string | undefined =>
  origin.kind === 'url' ? origin.url : undefined;

/** Where some files of an address were closed, the others stand for themselves. */
export function openAddresses(): OpenAddress[] {
  const open = new Set(backend.snapshot.inputs.map(urlOf));
  return [...known.values()].flatMap((entry) => {
    const files = entry.files.filter((file) => open.has(file.origin.url));
    if (files.length === entry.files.length) return [entry];
    return files.map((file) => ({ ...entry, address: file.origin.url, files: [file] }));
  });
}

/** The query that opens them. A site opens its own summary where its link names nothing else. */
export function searchOf(hasData: boolean, written = (address: string) => address): string {
  const folder = new URL('./', location.href).href;
  const addresses = [...new Set([...openAddresses().map(({ address }) => address), ...unreached])];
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

let isOpeningLink = false;

/** What a link opens belongs to the entry of the history that is there already. */
export async function whileOpeningLink(
  addresses: readonly string[],
  open: () => Promise<void>,
): Promise<void> {
  unreached = addresses.map(absolute);
  isOpeningLink = true;
  await open().finally(() => (isOpeningLink = false));
}

/** Each entry of the history notes what it shows that a reload would open again. */
function writeAddress(url: URL, mayPush: boolean): void {
  const hasData = new URLSearchParams(url.hash.slice(1)).has('data');
  url.search = searchOf(hasData);
  const shows = JSON.stringify([
    url.search,
    hasData,
    openAddresses().length > 0,
    Boolean(backend.snapshot.command),
  ]);
  const isStep = mayPush && shows !== shown;
  history[isStep ? 'pushState' : 'replaceState']((shown = shows), '', url);
}

let shown: string | undefined;

export function followOpenFiles(): void {
  let { inputs, command } = backend.snapshot;
  shown = JSON.stringify([location.search, false, false, false]);
  history.replaceState(shown, '');
  backend.subscribe((snapshot) => {
    if (snapshot.inputs === inputs && Boolean(snapshot.command) === Boolean(command)) return;
    const hasConnected = !command && snapshot.command !== undefined;
    const open = new Set(snapshot.inputs.map((file) => file.origin.id));
    const staysOpen = inputs.some((file) => open.has(file.origin.id));
    if (!isOpeningLink && !hasConnected && !staysOpen) unreached = [];
    ({ inputs, command } = snapshot);
    const url = new URL(location.href);
    if (carried.length === 0 || !carried.every((file) => open.has(file.origin.id))) {
      carried = [];
      url.hash = url.hash.replace(/(^#|&)data=[^&]*/, '');
    }
    writeAddress(url, !isOpeningLink && !hasConnected);
  });
  addEventListener('popstate', ({ state }) => {
    // Files that the user dropped could not be opened again, so with them Back changes only the view.
    const ownIds = new Set(carried.map(({ origin }) => origin.id));
    const hasDropped = inputs.some(
      (file) => urlOf(file) === undefined && !ownIds.has(file.origin.id),
    );
    if (state !== null && state !== shown && !hasDropped) location.reload();
    else writeAddress(new URL(location.href), false);
  });
}
