// Nodes and folded groups.
import { SLIM_SIZE, type Rect } from '../../../graph/layout/scene';

import type { NodeState } from '../../../model/graph';

import { DETAILED, plainColour, type Brush } from './brush';
import { subtitleOf, titleOf } from './captions';
import { STATE_TONES, STATES } from './status';
import { rounded, type Pen } from './surface';

export const RADIUS = 8;
const THUMBNAIL = 32;
const INSET = 11;
const MARK_ROOM = 24;
/** In pixels on the screen. */
const LEAST_TEXT = 9;

const MARKS: Record<NodeState, (pen: Pen, x: number, y: number) => void> = {
  completed(pen, x, y) {
    pen.moveTo(x - 4, y);
    pen.lineTo(x - 1.3, y + 2.8);
    pen.lineTo(x + 4, y - 3);
  },
  running(pen, x, y) {
    pen.moveTo(x - 2.5, y - 3.8);
    pen.lineTo(x + 3.8, y);
    pen.lineTo(x - 2.5, y + 3.8);
    pen.closePath();
  },
  failed(pen, x, y) {
    pen.moveTo(x - 3.3, y - 3.3);
    pen.lineTo(x + 3.3, y + 3.3);
    pen.moveTo(x + 3.3, y - 3.3);
    pen.lineTo(x - 3.3, y + 3.3);
  },
  remaining: (pen, x, y) => pen.arc(x, y, 3.6, 0, 2 * Math.PI),
};

export function paintChevron(
  { surface, palette }: Brush,
  x: number,
  y: number,
  isOpen: boolean,
): void {
  const [across, along] = [3.5, 1.8];
  const trace = (pen: Pen): void => {
    pen.moveTo(x - (isOpen ? across : along), y - (isOpen ? along : across));
    pen.lineTo(x + (isOpen ? 0 : along), y + (isOpen ? along : 0));
    pen.lineTo(x + (isOpen ? across : -along), y + (isOpen ? -along : across));
  };
  surface.shape(trace, { stroke: palette.muted, width: 1.4 });
}

/** The shares of a group's nodes in each state, side by side. */
function paintShares({ surface, status, palette }: Brush, item: number, bar: Rect): void {
  const total = STATES.reduce((sum, state) => sum + status.counts[state][item]!, 0);
  const present = STATES.filter((state) => status.counts[state][item]! > 0);
  // One failed node in thousands still shows.
  const least = 4;
  let { x } = bar;
  for (const state of present) {
    const width =
      least + ((bar.width - least * present.length) * status.counts[state][item]!) / total;
    const fill = state === 'remaining' ? palette.lineStrong : palette[STATE_TONES[state]];
    surface.shape(rounded({ ...bar, x, width: width - 1 }, 1.5), { fill });
    x += width;
  }
}

const blocksIn = ({ tree }: Pick<Brush, 'tree'>, item: number): number[] =>
  tree.group(item)?.kind === 'repeat'
    ? [...tree.children(item)].flatMap((child) => blocksIn({ tree }, child))
    : [item];

/** One cell for each block of a repeat, so that folding hides no odd layer or expert. */
function paintBlocks(brush: Brush, item: number, bar: Rect): void {
  const blocks = blocksIn(brush, item);
  const width = bar.width / blocks.length;
  const gap = width > 3 ? 1 : 0;
  for (const [at, block] of blocks.entries()) {
    const cell = { ...bar, x: bar.x + at * width, width: width - gap };
    brush.surface.shape(rounded(cell, gap), { fill: plainColour(brush, block) });
  }
}

function paintCard(brush: Brush, item: number, box: Rect): void {
  const { surface, palette, status, colouring, flat, tree, scale } = brush;
  const state = status.stateOf(item);
  const kind = flat.nodes[item]?.kind;
  const outline = rounded(
    box,
    box.height === SLIM_SIZE.height
      ? box.height / 2
      : kind === 'input' || kind === 'output'
        ? 14
        : RADIUS,
  );
  const isUntouched =
    (state === 'remaining' && (kind !== undefined || !status.counts.completed[item])) ||
    (kind !== undefined && status.missing[item] === 1);
  const width = Math.max(1, 0.8 / scale);
  if (tree.group(item)?.kind === 'repeat') {
    for (const by of [8, 4]) {
      const sheet = rounded({ ...box, x: box.x + by, y: box.y + by }, RADIUS);
      surface.shape(sheet, { fill: palette.raised });
      surface.shape(sheet, { stroke: palette.lineStrong, width, alpha: 0.85 - by / 20 });
    }
  }
  const ground = isUntouched ? palette.stage : palette.raised;
  surface.shape(outline, { fill: brush.hovered === item ? palette.hover : ground });

  const fault = status.faultOf(item);
  const ownTint = fault ? palette[fault.tone] : colouring.tint?.(item);
  const tint = brush.lit?.[item] ? palette.accent : ownTint;
  const stateColour = state && state !== 'remaining' ? palette[STATE_TONES[state]] : undefined;
  const colour = tint === undefined ? stateColour : tint;
  const isQuiet = !tint && state === 'completed';
  if (colour && !(fault && isUntouched) && (!isQuiet || scale < DETAILED))
    surface.shape(outline, { fill: colour, alpha: tint ? 0.2 : 0.1 });
  surface.shape(outline, {
    stroke: colour ?? palette.lineStrong,
    width: colour && !isQuiet ? 1.4 * width : width,
    dashed: isUntouched,
    alpha: isQuiet ? 0.6 : 1,
  });
  const stripe = colouring.stripe?.(item);
  const edge = { x: box.x + 5, y: box.y + 9, width: 3, height: box.height - 18 };
  if (stripe) surface.shape(rounded(edge, 1.5), { fill: stripe });
}

/** Returns the room that it took at the left. */
function paintThumbnail(
  { surface, status, palette, thumbnailOf }: Brush,
  node: number,
  box: Rect,
): number {
  const tensor = status.pictured(node);
  if (!tensor) return 0;
  const place = { x: box.x + 7, y: box.y + 6, width: THUMBNAIL, height: THUMBNAIL };
  const thumbnail = thumbnailOf(tensor);
  if (thumbnail) surface.image(thumbnail, place);
  else surface.shape(rounded(place, 2), { fill: palette.line });
  return THUMBNAIL + 4;
}

export function paintBox(brush: Brush, item: number, box: Rect): void {
  const { surface, palette, status, colouring, tree, scale } = brush;
  paintCard(brush, item, box);
  if (box.height === SLIM_SIZE.height) {
    const size = Math.min(16, Math.max(11.5, Math.round(LEAST_TEXT / scale)));
    const type = {
      size,
      family: palette.sans,
      colour: palette.muted,
      room: box.width - 12,
      centred: true,
    };
    return surface.text(titleOf(brush, item), box.x + box.width / 2, box.y + box.height / 2, type);
  }
  const state = status.stateOf(item);
  const isGroup = tree.group(item) !== undefined;
  const isDetailed = scale >= DETAILED;
  const subtitle = isDetailed ? (colouring.note?.(item) ?? subtitleOf(brush, status, item)) : '';
  const hasBar = isGroup && state !== undefined && state !== 'completed';
  const hasBlocks = tree.group(item)?.kind === 'repeat' && status.checkpoint.graph!.derived;
  const middle = box.y + box.height / 2 - (hasBlocks ? 4 : hasBar ? 2 : 0);
  const titleY = subtitle === '' ? middle : middle - 7.5;
  const right = box.x + box.width;

  let x = box.x + INSET + (colouring.stripe && !isGroup ? 4 : 0);
  if (!isGroup) x += paintThumbnail(brush, item, box);
  else if (isDetailed) {
    paintChevron(brush, x + 2, titleY, false);
    x += 13;
  }
  const family = palette.sans;
  surface.text(titleOf(brush, item), x, titleY, {
    size: Math.min(22, Math.max(12.5, Math.round(LEAST_TEXT / scale))),
    family,
    weight: 600,
    colour: state === 'remaining' ? palette.muted : palette.text,
    room: right - x - (state ? MARK_ROOM : 6),
  });
  if (subtitle !== '') {
    const colour = !isGroup && status.holdsNan(item) ? palette.nanText : palette.muted;
    const size = Math.max(11, Math.floor(LEAST_TEXT / scale));
    surface.text(subtitle, x, middle + 8.5, { size, family, colour, room: right - x - 6 });
  }
  if (state) {
    const colour = palette[STATE_TONES[state]];
    const fill = state === 'running' ? colour : undefined;
    const ink = { stroke: colour, fill, width: isDetailed ? 1.4 : 2.4 };
    surface.shape((pen) => MARKS[state](pen, right - 14, titleY), ink);
  }
  const bar = { x, y: box.y + box.height - 7.5, width: right - x - INSET, height: 3 };
  if (hasBar) paintShares(brush, item, bar);
  if (hasBlocks) paintBlocks(brush, item, { ...bar, y: bar.y - 3, height: 6 });
}
