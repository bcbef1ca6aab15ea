// Small pills at a box's left stand for its weights, and for values that come from far away.
import { boxAt, STUB_ROOM, stubsAt, type Rect } from '../../../graph/layout/scene';
import { OWN_STUB } from '../../../graph/layout/sides';
import { plural } from '../../../model/wording';
import type { Brush } from './brush';
import { lastPart, titleOf } from './captions';
import { rounded } from './surface';
import type { Picture } from './use-picture';

const HEIGHT = 18;
const STALK = 12;
/** About the width of a letter, which is the same for all in a monospaced font. */
const LETTER = 6;

export interface Pill extends Rect {
  readonly text: string;
  readonly nodes: readonly number[];
}

function textFor(picture: Picture, nodes: readonly number[], areOwn: boolean): string {
  const sources = nodes.slice(0, 8).map((node) => picture.flat.nodes[node]!);
  const noun = !areOwn
    ? 'value'
    : sources.every(({ kind }) => kind === 'weight' || kind === 'input')
      ? 'weight'
      : 'constant';
  if (nodes.length > 1) return plural(nodes.length, noun);
  if (noun === 'constant') return noun;
  return lastPart(titleOf(picture, nodes[0]!).split(' · ').at(-1)!);
}

export function pillsAt(picture: Picture, slot: number): Pill[] {
  const edges = stubsAt(picture.scene, slot);
  if (edges.length === 0) return [];
  const box = boxAt(picture.scene, slot);
  const kinds = [true, false].flatMap((areOwn) => {
    const own = edges.filter((edge) => (picture.tree.folding.styles[edge] === OWN_STUB) === areOwn);
    const nodes = Array.from(own, (edge) => picture.flat.outline.from[edge]!);
    return nodes.length > 0 ? { nodes, text: textFor(picture, nodes, areOwn) } : [];
  });
  return kinds.map(({ nodes, text }, index) => {
    const width = Math.min(STUB_ROOM - STALK, text.length * LETTER + 14);
    const y = box.y + box.height / 2 + (index - kinds.length / 2) * (HEIGHT + 4) + 2;
    return { nodes, text, x: box.x - STALK - width, y, width, height: HEIGHT };
  });
}

export function paintPill(brush: Brush, pill: Pill): void {
  const { surface, palette, status, selected, lit } = brush;
  const { nodes, text, x, y, width, height } = pill;
  const holdsNan = nodes.some((node) => status.holdsNan(node));
  const hasFailed = nodes.some((node) => status.stateOf(node) === 'failed');
  const isChosen = nodes.some((node) => node === selected || lit?.[node]);
  const fault = holdsNan ? palette.nan : hasFailed ? palette.error : undefined;
  const stroke = isChosen ? palette.accent : (fault ?? palette.lineStrong);
  const middle = y + height / 2;
  surface.shape(
    (pen) => {
      pen.moveTo(x + width, middle);
      pen.lineTo(x + width + STALK, middle);
    },
    { stroke },
  );
  const fill = holdsNan ? palette.nanWash : palette.stage;
  surface.shape(rounded(pill, height / 2), { fill, stroke, width: isChosen ? 2 : 1 });

  const colour = holdsNan ? palette.nanText : palette.muted;
  const type = { size: 10, family: palette.mono, colour, room: width - 8, centred: true };
  surface.text(text, x + width / 2, middle + 0.5, type);
}
