// Tiles to pixels, one for each bin. Nothing is read here.
import { LRUCache } from 'lru-cache';
import { binsOf, boundsOf, FINITE, largerOf, type Tile } from '../../../../measure/tiles/tile';
import type { Palette } from '../../../kit/palette';
import {
  INF_COLOURS,
  keyOf,
  pixelOf,
  rampOf,
  STEPS,
  warpOf,
  type Colouring,
} from '../colour/colours';
import { kindOf, spotsOf, type SpotKind, type Spots } from './spots';

export interface Painted {
  readonly canvas: HTMLCanvasElement;
  readonly spots: Spots;
}

/** Colours the bins of tiles. */
export class Painter {
  private readonly ramp: Uint32Array;
  private readonly warp: (value: number) => number;
  private readonly marks: Readonly<Record<Exclude<SpotKind, 'outlier'>, number>>;

  constructor(
    readonly key: string,
    private readonly colouring: Colouring,
    palette: Palette,
  ) {
    const ramp = rampOf(colouring, palette);
    this.ramp = Uint32Array.from({ length: STEPS }, (_, step) => pixelOf(ramp(step / (STEPS - 1))));
    this.warp = warpOf(colouring);
    this.marks = {
      nan: pixelOf(palette.nan),
      posInf: pixelOf(INF_COLOURS.positive),
      negInf: pixelOf(INF_COLOURS.negative),
    };
  }

  pixelAt(tile: Tile, at: number): number {
    const pixel = new Uint32Array(1);
    this.fill(pixel, tile, at);
    return pixel[0]!;
  }

  /** Colours the bins from `first` on. Gaps stay clear. This loop is most of the cost of a new view. */
  private fill(pixels: Uint32Array, tile: Tile, first: number): void {
    const { ramp, marks, warp } = this;
    const { reduction, quiet, scale, low, high } = this.colouring;
    const { flags } = tile;
    const [lows, highs] = boundsOf(tile, reduction);
    const isLinear = scale === 'linear';
    const start = warp(low);
    const width = warp(high) - start;
    const last = ramp.length - 1;
    for (let to = 0, at = first; to < pixels.length; to++, at++) {
      if (flags[at] === FINITE) {
        let value = largerOf(lows[at]!, highs[at]!);
        if (Math.abs(value) <= quiet) value = 0;
        const place = ((isLinear ? value / 2 : warp(value)) - start) / width;
        pixels[to] = ramp[place > 0 ? (place < 1 ? (place * last + 0.5) | 0 : last) : 0]!;
      } else if (flags[at] !== 0) pixels[to] = marks[kindOf(flags[at]!)];
    }
  }

  paint(tile: Tile, canvas = document.createElement('canvas')): Painted {
    const [rows, columns] = binsOf(tile);
    const image = new ImageData(columns, rows);
    this.fill(new Uint32Array(image.data.buffer), tile, 0);
    Object.assign(canvas, { width: columns, height: rows });
    canvas.getContext('2d')?.putImageData(image, 0, 0);
    return { canvas, spots: spotsOf(tile, this.colouring.outlier) };
  }
}

const painters = new LRUCache<string, Painter>({ max: 8 });

export function painterOf(colouring: Colouring, palette: Palette): Painter {
  const key = keyOf(colouring, palette);
  const painter = painters.get(key) ?? new Painter(key, colouring, palette);
  painters.set(key, painter);
  return painter;
}

/** Tiles that are not painted within this wait for the next frame. */
const PAINT_BUDGET_MS = 6;
const MAX_TILES_BEHIND = 128;

/** The painted tiles of one canvas's last frame, so that panning paints only what is new. */
export class Easel {
  private painted = new Map<Tile, Painted & { readonly key: string }>();
  /** The last frame left tiles unpainted, or in their old colours. */
  isBehind = false;

  constructor(private readonly budgetMs = PAINT_BUDGET_MS) {}

  show(tiles: readonly Tile[], painter: Painter): ReadonlyMap<Tile, Painted> {
    const deadlineMs = performance.now() + this.budgetMs;
    const before = this.painted;
    const now = new Map<Tile, Painted & { readonly key: string }>();
    this.isBehind = false;
    for (const tile of tiles) {
      let painted = before.get(tile);
      if (painted?.key !== painter.key) {
        if (performance.now() > deadlineMs) this.isBehind = true;
        else painted = { ...painter.paint(tile, painted?.canvas), key: painter.key };
      }
      if (painted) now.set(tile, painted);
    }
    // Until all is painted, the frame before shows through in place of holes.
    const wanted = new Set(tiles);
    const behind = this.isBehind ? [...before].filter(([tile]) => !wanted.has(tile)) : [];
    this.painted = new Map([...behind.slice(-MAX_TILES_BEHIND), ...now]);
    return this.painted;
  }
}
