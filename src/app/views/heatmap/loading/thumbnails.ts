// Small exact pictures of many tensors, for canvases that draw them as they come.
import { useMemo } from 'react';
import { create } from 'zustand';
import { costOf } from '../../../../measure/tiles/cost';
import { pictureOf } from '../../../../measure/tiles/overview';
import type { Tile } from '../../../../measure/tiles/tile';
import { countOf, hasValues, type Tensor } from '../../../../model/tensor';
import { backend } from '../../../state/session';
import { usePalette, type Palette } from '../../../kit/palette';
import { boundedCache } from './caches';
import { plainColouring } from '../colour/colouring';
import { painterOf } from '../draw/paint';

const BINS = 24 * 24;
const BATCH = 12;
const MAX_WAITING = 400;
/** A thumbnail is not worth a longer read than these. */
const MAX_BYTES = 64 * 2 ** 20;
const MAX_REMOTE_BYTES = 2 ** 20;

interface Thumbnail {
  readonly tile: Tile | null;
  painted?: { readonly dark: boolean; readonly canvas: HTMLCanvasElement };
}

const cache = boundedCache<Thumbnail>(
  48 * 2 ** 20,
  ({ tile }) => 1000 + 40 * (tile?.flags.length ?? 0),
);
/** The last asked for is read first: it is the likeliest to be still in view. */
const waiting = new Map<string, Tensor>();
const useArrivals = create<number>(() => 0);
let isBusy = false;

async function readBatch(tensors: readonly Tensor[]): Promise<void> {
  const tiles = await backend.pool
    .run('heatmap.thumbnails', { tensors, bins: BINS })
    .catch(() => []);
  tensors.forEach(({ id }, at) => cache.set(id, { tile: tiles[at] ?? null }));
  useArrivals.setState((count) => count + 1);
}

async function readWaiting(): Promise<void> {
  isBusy = true;
  // The frame that asks for one asks for many.
  await Promise.resolve();
  while (waiting.size > 0) {
    const tensors = [...waiting.values()].slice(-BATCH);
    await readBatch(tensors);
    for (const { id } of tensors) waiting.delete(id);
  }
  isBusy = false;
}

function isWorthReading(tensor: Tensor): boolean {
  const { bytes, remoteBytes } = costOf(tensor);
  return (
    hasValues(tensor) &&
    countOf(tensor.shape) > 0 &&
    bytes <= MAX_BYTES &&
    remoteBytes <= MAX_REMOTE_BYTES
  );
}

/** Resolves once `useThumbnails` has a picture for each of these that can have one. */
export async function loadThumbnails(tensors: readonly Tensor[]): Promise<void> {
  const missing = tensors.filter((tensor) => !cache.get(tensor.id) && isWorthReading(tensor));
  while (missing.length > 0) await readBatch(missing.splice(-MAX_WAITING));
}

function ask(tensor: Tensor): Thumbnail | undefined {
  if (waiting.has(tensor.id)) return undefined;
  if (isWorthReading(tensor)) {
    waiting.set(tensor.id, tensor);
    if (waiting.size > MAX_WAITING) waiting.delete(waiting.keys().next().value!);
    if (!isBusy) void readWaiting();
    return undefined;
  }
  const overview = tensor.portrait?.overview;
  const thumbnail = { tile: (overview && pictureOf(tensor.shape, overview)?.tile) ?? null };
  cache.set(tensor.id, thumbnail);
  return thumbnail;
}

function thumbnailOf(tensor: Tensor, palette: Palette): HTMLCanvasElement | undefined {
  const thumbnail = cache.get(tensor.id) ?? ask(tensor);
  if (!thumbnail?.tile) return undefined;
  if (thumbnail.painted?.dark !== palette.dark) {
    const { canvas } = painterOf(plainColouring([thumbnail.tile]), palette).paint(thumbnail.tile);
    thumbnail.painted = { dark: palette.dark, canvas };
  }
  return thumbnail.painted.canvas;
}

/**
 * Gives a tensor's picture, one pixel a bin, or asks for it. The function is a new one whenever
 * pictures have arrived. A tensor too large or too far away, and without a portrait, gets none.
 */
export function useThumbnails(): (tensor: Tensor) => HTMLCanvasElement | undefined {
  const palette = usePalette();
  const arrivals = useArrivals();
  return useMemo(
    () => Object.assign((tensor: Tensor) => thumbnailOf(tensor, palette), { arrivals }),
    [palette, arrivals],
  );
}
