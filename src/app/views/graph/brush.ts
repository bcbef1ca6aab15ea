import type { Rect } from '../../../graph/layout/scene';
import type { Tensor } from '../../../model/tensor';
import type { Palette } from '../../kit/palette';
import type { Colouring } from './scales';
import { STATE_TONES, type Status } from './status';
import type { Surface } from './surface';
import type { Picture } from './use-picture';

/** All that decides how the graph looks, wherever it is painted. */
export interface Look extends Picture {
  readonly status: Status;
  readonly colouring: Colouring;
  readonly palette: Palette;
  readonly thumbnailOf: (tensor: Tensor) => HTMLCanvasElement | undefined;
  /** A flag for each item that is lit or holds a lit node. */
  readonly lit?: Uint8Array;
  readonly selected?: number;
}

/** A look, on a surface that shows `view` of the scene at `scale`. */
export interface Brush extends Look {
  readonly surface: Surface;
  readonly view: Rect;
  readonly scale: number;
  readonly hovered?: number;
}

/** Levels of detail: the least scales at which boxes have all their words, and their titles. */
export const DETAILED = 0.62;
export const TITLED = 0.28;

/** One colour for an item that is too small for words. */
export function plainColour(look: Omit<Look, 'thumbnailOf'>, item: number): string {
  const { status, colouring, palette, lit } = look;
  if (lit?.[item]) return palette.accent;
  const fault = status.faultOf(item);
  if (fault) return palette[fault.tone];
  if (colouring.tint) return colouring.tint(item) ?? palette.lineStrong;
  if (status.nans[item]) return palette.nan;
  const state = status.stateOf(item);
  if (state && state !== 'remaining') return palette[STATE_TONES[state]];
  return colouring.stripe?.(item) ?? palette.lineStrong;
}
