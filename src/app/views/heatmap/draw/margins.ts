import { isVector, type Pair } from '../../../../measure/tiles/sheet';
import type { Size } from '../../../kit/canvas';
import { LETTER_PIXELS, rowLabelLength } from './draw-axes';
import type { Layout } from '../controls/use-layout';

/** How a pane is shared among the plot, its labels and its profiles. */
export interface Margins {
  /** The plot's corner and size. */
  readonly corner: Pair;
  readonly room: Pair;
  /** The depth of the profiles; 0 for none. */
  readonly profile: number;
}

const TOP = 20;
const EDGE = 8;
const VALUE_LETTERS = 8;

export function marginsOf(
  { sheet, isLine, isFixed, meanings }: Layout,
  { width, height }: Size,
): Margins {
  const left = (isLine ? VALUE_LETTERS : rowLabelLength({ sheet, meanings })) * LETTER_PIXELS + 10;
  const profile = isVector(sheet) || isFixed ? 0 : Math.min(width, height) < 340 ? 20 : 36;
  const room: Pair = [
    height - TOP - Math.max(EDGE, profile),
    width - left - Math.max(2 * EDGE, profile),
  ];
  return { corner: [TOP, left], room, profile };
}
