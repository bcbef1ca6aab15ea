// Where a sheet stands on the screen. Pairs are [vertical, horizontal], as on the sheet.
import { pairOf, type Area, type Pair } from '../../../../measure/tiles/sheet';
import { clamp } from '../../../../model/clamp';

export interface Camera {
  /** The place on the sheet, in cells, at the middle of the plot. */
  readonly centre: Pair;
  /** Pixels to a cell. */
  readonly zoom: number;
}

/** A sheet of `size` cells in a plot of `room` pixels. */
export interface Setting {
  readonly size: Pair;
  readonly room: Pair;
  /** It takes the plot's whole height and width, as a line does. */
  readonly fills?: boolean;
}

export interface Frame extends Setting, Camera {
  /** Pixels to a cell, which differ while an oblong sheet is stretched. */
  readonly scale: Pair;
  /** The pixel at which cell 0 begins. */
  readonly origin: Pair;
  readonly isFit: boolean;
}

const MAX_CELL_PIXELS = 96;
/** A sheet that would leave more of the plot empty than this is stretched, up to cells this long. */
const MAX_SLACK = 2.5;
const MAX_STRETCHED_PIXELS = 40;
/** Cells this small have no shape to keep, and are stretched sooner. */
const SMALL_CELL_PIXELS = 3;

/** The zoom at which cells show their numbers. */
export const READING_ZOOM = 60;

/**
 * A null camera fits the sheet. Zooming into a stretched sheet first lengthens its squeezed
 * direction, until the cells are square.
 */
export function frameOf(setting: Setting, camera: Camera | null): Frame {
  const { size, room, fills } = setting;
  const fit = pairOf((d) => room[d] / size[d]);
  const least = fills ? fit[1] : Math.min(...fit, MAX_CELL_PIXELS);
  const zoom = clamp(camera?.zoom ?? 0, least, Math.max(least, MAX_CELL_PIXELS));
  const scale = pairOf((d) => {
    if (fills && d === 0) return fit[0];
    const slack = least < SMALL_CELL_PIXELS ? MAX_SLACK / 1.5 : MAX_SLACK;
    const stretched = fit[d] > slack * least ? Math.min(fit[d], MAX_STRETCHED_PIXELS) : 0;
    return Math.max(zoom, stretched);
  });
  const centre = pairOf((d) => {
    const half = Math.min(size[d], room[d] / scale[d]) / 2;
    return clamp(camera?.centre[d] ?? 0, half, size[d] - half);
  });
  const origin = pairOf((d) => room[d] / 2 - centre[d] * scale[d]);
  return { size, room, fills, zoom, centre, scale, origin, isFit: zoom <= least };
}

export const pixelAt = ({ origin, scale }: Frame, cell: Pair): Pair =>
  pairOf((d) => origin[d] + cell[d] * scale[d]);

export const cellAt = ({ origin, scale }: Frame, pixel: Pair): Pair =>
  pairOf((d) => (pixel[d] - origin[d]) / scale[d]);

/** Zooms about a pixel, and then moves by some. */
export function moved(frame: Frame, factor: number, about: Pair, by: Pair = [0, 0]): Frame {
  const cell = cellAt(frame, about);
  const { zoom, scale, room } = frameOf(frame, { ...frame, zoom: frame.zoom * factor });
  const centre = pairOf((d) => cell[d] - (about[d] + by[d] - room[d] / 2) / scale[d]);
  return frameOf(frame, { zoom, centre });
}

/** The cells in view. */
export function viewOf(frame: Frame): Area {
  const [first, last] = [cellAt(frame, [0, 0]), cellAt(frame, frame.room)];
  return {
    start: pairOf((d) => Math.max(0, Math.floor(first[d]))),
    end: pairOf((d) => Math.min(frame.size[d], Math.ceil(last[d]))),
  };
}

/** The pixels that an area covers, within the plot. */
export function pixelsOf(frame: Frame, area: Area = { start: [0, 0], end: frame.size }): Area {
  const within = (cell: Pair): Pair =>
    pairOf((d) => clamp(pixelAt(frame, cell)[d], 0, frame.room[d]));
  return { start: within(area.start), end: within(area.end) };
}

/** The least power of two of cells that fills a pixel, so that no bin falls between pixels. */
export const binOf = ({ scale }: Frame): Pair =>
  pairOf((d) => 2 ** Math.max(0, Math.ceil(-Math.log2(scale[d]))));
