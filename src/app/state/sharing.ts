// Opens what a link names. This is in the first load, so the work is done in workers.
import { create } from 'zustand';
import { blobOrigin } from '../../bytes/blob';
import { inputsOf } from '../../catalog/remote/paths';
import { SUMMARY_ID } from '../../exchange/single-page';
import { isCancelled, toScopeError } from '../../model/errors';
import type { InputFile } from '../../model/origin';
import { mark } from './marks';
import { notify } from './notices';
import { isExampleOpen, openInputs, reportFailure } from './opening';
import { backend } from './session';
import {
  absolute,
  followOpenFiles,
  openAddresses,
  remember,
  rememberCarried,
  whileOpeningLink,
  siteSetting,
  urlOf,
} from './sharing-address';

/** `cancel` is there while hosts are being asked for their files. */
export const useResolving = create<{ cancel: (() => void) | null }>(() => ({ cancel: null }));

export interface UrlOptions {
  /** Closes all else, once there is something to open. */
  readonly replace?: boolean;
  /** Takes the failures, which are otherwise shown as notices. */
  readonly onFailure?: (message: string) => void;
  /** Local files that open in the same step. */
  readonly beside?: readonly InputFile[];
}

async function whileResolving<Result>(
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  useResolving.getState().cancel?.();
  useResolving.setState({ cancel });
  return work(controller.signal).finally(() => {
    if (useResolving.getState().cancel === cancel) useResolving.setState({ cancel: null });
  });
}

async function resolveAndOpen(
  urls: readonly string[],
  { replace = false, beside = [], onFailure }: UrlOptions,
  signal: AbortSignal,
): Promise<void> {
  const resolved = await backend.pool.run('sharing.resolve', urls.map(absolute), { signal });
  for (const failure of resolved.flatMap(({ failures }) => failures)) onFailure?.(failure);
  const found = resolved.filter(({ files }) => files.length > 0);
  if (found.length + beside.length === 0) return;

  // All are named together, as they will be when the link is opened, so some may move.
  const staying = replace || isExampleOpen() ? [] : openAddresses();
  const inputs = inputsOf([...staying, ...found].flatMap(({ files }) => files));
  const paths = new Map(inputs.map((file) => [urlOf(file), file.path]));
  const moved = backend.snapshot.inputs.filter(
    (file) => (paths.get(urlOf(file)) ?? file.path) !== file.path,
  );
  if (staying.length > 0 && moved.length > 0) await backend.close(moved.map((file) => file.path));
  for (const entry of staying) remember(entry);
  for (const { address, files } of found) remember({ address, files });
  await openInputs([...inputs, ...beside], { replace });
}

/** Addresses may be relative to the page. Resolves once the files are listed, and never rejects. */
export async function openUrls(urls: readonly string[], options: UrlOptions = {}): Promise<void> {
  const { onFailure = (message) => notify('error', message) } = options;
  mark('opened');
  await whileResolving((signal) => resolveAndOpen(urls, { ...options, onFailure }, signal)).catch(
    (error: unknown) => isCancelled(error) || onFailure(toScopeError(error).message),
  );
}

/** A site opens on the view that was shared, unless its link has one. Call before the link is read. */
export function presetView(): void {
  const view = siteSetting('view');
  if (view && !location.hash && !location.search) history.replaceState(null, '', `#${view}`);
}

async function carriedFiles(data: string): Promise<InputFile[]> {
  mark('opened');
  const files = await whileResolving((signal) =>
    backend.pool.run('sharing.unpackFiles', data, { signal }),
  ).catch((error: unknown) => {
    if (!isCancelled(error)) reportFailure(error);
    return [];
  });
  rememberCarried(files);
  return files;
}

/** The summary in a page that is one HTML file. */
function heldFiles(): InputFile[] {
  const held = document.getElementById(SUMMARY_ID)?.textContent;
  if (!held) return [];
  mark('opened');
  const text = atob(held);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const files = [{ path: 'summary.ckptscope', origin: blobOrigin(new Blob([bytes])) }];
  rememberCarried(files);
  return files;
}

/** Opens `?url=`, the files in the fragment's `data`, or else the page's own summary. */
export async function openFromLocation(): Promise<void> {
  followOpenFiles();
  const urls = new URLSearchParams(location.search).getAll('url');
  const data = new URLSearchParams(location.hash.slice(1)).get('data');
  const site = siteSetting('summary');
  if (site !== undefined && urls.length === 0 && data === null) urls.push(site);

  await whileOpeningLink(urls, async () => {
    const beside = data === null ? heldFiles() : await carriedFiles(data);
    if (urls.length > 0) await openUrls(urls, { beside });
    else if (beside.length > 0) await openInputs(beside);
  });
}
