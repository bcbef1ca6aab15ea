// Beside each row and column, its largest magnitude: dead lines and outlier channels show there.
import { median } from 'd3';
import type { Direction } from '../../../../measure/tiles/sheet';
import { binsOf, grainOf, NAN, type Tile } from '../../../../measure/tiles/tile';
import { snap, type Scene } from './draw-tiles';
import { pixelsOf } from '../camera/frame';
import type { Sign } from '../colour/Legend';

const PROFILE_GAP = 5;
/** Bars reach up to this many times the usual one; longer ones are cut, and stand out. */
const HEADROOM = 2.5;

interface Profile {
  /** The first cell, and the cells to a peak. */
  readonly start: number;
  readonly grain: number;
  readonly peaks: Float32Array;
  /** A peak is infinite for a NaN as for an Inf. This is 1 where it is a NaN. */
  readonly nans: Uint8Array;
}

function nanLinesOf(tile: Tile, d: Direction): Uint8Array {
  const bins = binsOf(tile);
  const lines = new Uint8Array(bins[d]);
  for (let at = 0; at < tile.flags.length; at++)
    if (tile.flags[at]! & NAN) lines[d === 0 ? Math.floor(at / bins[1]) : at % bins[1]] = 1;
  return lines;
}

const profiles = new WeakMap<readonly Tile[], readonly (Profile | null)[]>();

function profileOf(all: readonly Tile[], d: Direction): Profile | null {
  const tiles = all.filter(({ bin, peaks }) => peaks && bin.join() === all[0]!.bin.join());
  if (tiles.length === 0) return null;
  const grain = grainOf(tiles[0]!.bin[d]);
  const start = Math.min(...tiles.map(({ area }) => area.start[d]));
  const end = Math.max(...tiles.map(({ area }) => area.end[d]));
  const peaks = new Float32Array(Math.ceil((end - start) / grain)).fill(-1);
  const nans = new Uint8Array(peaks.length);
  for (const tile of tiles) {
    const own = tile.peaks![d];
    const first = (tile.area.start[d] - start) / grain;
    let nanLines: Uint8Array | undefined;
    for (let line = 0; line < own.length; line++) {
      if (own[line]! > peaks[first + line]!) peaks[first + line] = own[line]!;
      if (own[line] !== Infinity) continue;
      nanLines ??= nanLinesOf(tile, d);
      nans[first + line]! |= nanLines[Math.floor((line * grain) / tile.bin[d])]!;
    }
  }
  return { start, grain, peaks, nans };
}

interface Bar {
  readonly from: number;
  to: number;
  /** The least and the greatest peak among the lines in these pixels. */
  least: number;
  most: number;
  hasNan?: boolean;
}

function barsOf({ start, grain, peaks, nans }: Profile, { frame }: Scene, d: Direction): Bar[] {
  const step = grain * frame.scale[d];
  const corner = frame.origin[d] + start * frame.scale[d];
  const bars: Bar[] = [];
  const end = Math.min(peaks.length, Math.ceil((frame.room[d] - corner) / step));
  let bar: Bar | undefined;
  for (let line = Math.max(0, Math.floor(-corner / step)); line < end; line++) {
    const peak = peaks[line]!;
    if (peak < 0) continue;
    const from = Math.max(0, Math.floor(corner + line * step));
    if (bar?.from !== from) {
      const to = Math.min(
        frame.room[d],
        Math.floor(corner + (line + 1) * step) - (step > 5 ? 1 : 0),
      );
      bars.push((bar = { from, to: Math.max(from + 1, to), least: peak, most: peak }));
    }
    if (peak < bar.least) bar.least = peak;
    if (peak > bar.most) bar.most = peak;
    if (nans[line]) bar.hasNan = true;
  }
  return bars;
}

/** Draws them at the right and below. Returns what the legend should explain. */
export function drawProfiles(
  context: CanvasRenderingContext2D,
  scene: Scene,
  depth: number,
): Sign[] {
  const { picture, palette, frame } = scene;
  const both = profiles.get(picture.tiles) ?? [
    profileOf(picture.tiles, 0),
    profileOf(picture.tiles, 1),
  ];
  profiles.set(picture.tiles, both);
  const { end } = pixelsOf(frame);
  let hasDead = false;
  for (const d of [0, 1] as const) {
    const bars = both[d] ? barsOf(both[d], scene, d) : [];
    const base = snap(end[d === 0 ? 1 : 0]) + PROFILE_GAP;
    function fill(colour: string, alpha: number, lengthOf: (bar: Bar) => number): void {
      // One path of all the bars is many times slower to fill without a GPU.
      Object.assign(context, { fillStyle: colour, globalAlpha: alpha });
      for (const bar of bars) {
        const length = lengthOf(bar) * (depth - PROFILE_GAP);
        if (length > 0 && d === 0) context.fillRect(base, bar.from, length, bar.to - bar.from);
        else if (length > 0) context.fillRect(bar.from, base, bar.to - bar.from, length);
      }
    }
    const finite = bars.map(({ most }) => most).filter((most) => most > 0 && most < Infinity);
    const limit = HEADROOM * (median(finite) ?? 1);
    const full = Math.min(limit, 1.25 * Math.max(...finite, 0)) || 1;
    const isDead = ({ least }: Bar): boolean => least === 0 && picture.quality === 'exact';
    fill(palette.lineStrong, 0.5, ({ most }) => Math.min(1, most / full));
    fill(palette.lineStrong, 1, ({ least }) => (least < Infinity ? Math.min(1, least / full) : 0));
    fill(palette.text, 1, ({ most }) => Number(most > limit && most < Infinity));
    fill(palette.nan, 1, ({ hasNan }) => (hasNan ? 1 : 0));
    // A dead line is a stub that stands off the baseline, unlike any bar.
    context.save();
    context.translate(d === 0 ? depth * 0.55 : 0, d === 0 ? 0 : depth * 0.55);
    fill(palette.warning, 1, (bar) => (isDead(bar) ? 0.3 : 0));
    context.restore();
    hasDead ||= bars.some(isDead);
  }
  context.globalAlpha = 1;
  if (!both[0]) return [];
  return hasDead ? ['peaks', 'dead'] : ['peaks'];
}
