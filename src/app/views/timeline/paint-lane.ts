import { symbol, symbolStar } from 'd3';
import { formatBytes, formatCount } from '../../../model/wording';
import { fitText, type Size } from '../../kit/canvas';
import { BYTE_KINDS, bytesOf, isBare, kindWord, restoringArcs, type Lane, type Stop } from './lane';
import { GUTTER, paintCurve, paintEnds, paintLine, type Plot } from './paint-curve';
import type { Scale } from './scales';

export const PLOT_TOP = 21;
/** Below the plot, for the checkpoints' dots. */
export const FOOT = 16;

/** The height of the bars where they lie under curves. */
export const BYTES_BAND = 14;

const BYTE_COLOURS = { changed: 'accent', added: 'good', removed: 'error' } as const;

export interface LaneScene extends Size, Plot {
  /** Shared by all lanes, so that runs can be held against each other. */
  readonly loss: Scale | undefined;
  readonly movement: Scale | undefined;
  readonly mostBytes: number;
}

const TONES = { nan: 'nan', error: 'error', warning: 'warning', plain: 'muted' } as const;

function fillBox(
  { context }: LaneScene,
  colour: string,
  alpha: number,
  box: [number, number, number, number],
): void {
  context.globalAlpha = alpha;
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(...box, box[2] > 8 ? 2 : 0);
  context.fill();
  context.globalAlpha = 1;
}

/** A wash over each stretch of checkpoints under one mark, with its word. */
function paintMarks(scene: LaneScene, stops: readonly Stop[], nameEnd: number): void {
  const { context, palette, x, height, width } = scene;
  let free = 0;
  for (let at = 0; at < stops.length; at++) {
    const { mark } = stops[at]!;
    if (!mark || mark.tone === 'plain') continue;
    // It happened somewhere in the interval that ends at the first of them.
    const left = x(stops[Math.max(0, at - 1)]!.place);
    while (stops[at + 1]?.mark?.text === mark.text) at++;
    const colour = palette[TONES[mark.tone]];
    const right = x(stops[at]!.place);
    fillBox(scene, colour, mark.tone === 'nan' ? 0.1 : 0.16, [
      left,
      2,
      Math.max(2, right - left),
      height - FOOT - 2,
    ]);
    context.font = `600 11px ${palette.sans}`;
    const room = context.measureText(mark.text).width;
    const start = Math.min(Math.max(left, GUTTER, nameEnd) + 5, width - GUTTER - room);
    if (start < free || right < GUTTER || left > width - GUTTER) continue;
    context.fillStyle = mark.tone === 'nan' ? palette.nanText : colour;
    context.textAlign = 'left';
    context.fillText(mark.text, start, 11);
    free = start + room + 4;
  }
}

function paintBytes(scene: LaneScene, stops: readonly Stop[]): void {
  const { context, palette, x, height, mostBytes } = scene;
  const floor = height - FOOT;
  const isAlone = !scene.loss && !scene.movement;
  const tallest = isAlone ? floor - PLOT_TOP : BYTES_BAND;
  for (const [before, { place, tally }] of stops.slice(1).entries()) {
    const span = x(place) - x(stops[before]!.place);
    const gap = Math.min(6, span * 0.1);
    const [left, width] = [x(place) - span + gap, span - 2 * gap];
    const kinds = BYTE_KINDS.filter((kind) => bytesOf(tally, kind) > 0);
    let top = floor;
    for (const kind of kinds) {
      const size = Math.max(2, (tallest * bytesOf(tally, kind)) / mostBytes);
      fillBox(scene, palette[BYTE_COLOURS[kind]], kind === 'changed' ? 0.2 : 0.4, [
        left,
        (top -= size),
        width,
        size,
      ]);
    }
    if (width < 70 || kinds.length === 0 || (!isAlone && stops.length > 4)) continue;
    const words = kinds
      .map(
        (kind) =>
          `${formatCount(tally[kind])} ${kindWord(tally, kind)} · ${formatBytes(bytesOf(tally, kind))}`,
      )
      .join(',  ');
    const total = formatBytes(kinds.reduce((bytes, kind) => bytes + bytesOf(tally, kind), 0));
    context.font = `11px ${palette.sans}`;
    context.fillStyle = palette.text;
    context.textAlign = 'center';
    context.fillText(
      context.measureText(words).width < width - 8 ? words : total,
      left + width / 2,
      floor - top >= BYTES_BAND ? Math.max(floor - 12, (floor + top) / 2) : top - 8,
    );
  }
}

function paintArcs({ context, palette, x, height }: LaneScene, lane: Lane, selected: number): void {
  const { arcs, stops } = lane;
  const restoring = restoringArcs(lane, selected);
  const floor = height - FOOT / 2;
  const kept = new Set(stops.map(({ place }) => place));
  context.font = `11px ${palette.sans}`;
  context.textAlign = 'center';
  for (const arc of arcs) {
    const { from, to, label } = arc;
    context.lineWidth = restoring.has(arc) ? 2.6 : 1.2;
    const [middle, reach] = [(x(from) + x(to)) / 2, Math.abs(x(to) - x(from)) / 2];
    const rise = Math.min(floor - PLOT_TOP - 8, 14 + reach * 0.35);
    context.strokeStyle = palette.accent;
    context.setLineDash(kept.has(from) && kept.has(to) ? [] : [3, 3]);
    context.beginPath();
    context.ellipse(middle, floor - 4, reach, rise, 0, Math.PI, 0);
    context.stroke();
    context.setLineDash([]);
    context.fillStyle = palette.muted;
    for (const evicted of [from, to].filter((place) => !kept.has(place)))
      context.fillText('×', x(evicted), floor);
    context.fillStyle = palette.text;
    if (reach > 22) context.fillText(fitText(context, label, 2 * reach), middle, floor - rise - 13);
  }
}

function paintStops(
  { context, palette, x, height }: LaneScene,
  stops: readonly Stop[],
  selected: number,
): void {
  const y = height - FOOT / 2;
  const radius = Math.max(
    1,
    Math.min(3.2, (x(stops.at(-1)!.place) - x(stops[0]!.place)) / stops.length / 2.5 || 3.2),
  );
  for (const { place, mark, checkpoint } of stops) {
    context.fillStyle = palette[mark ? TONES[mark.tone] : 'lineStrong'];
    context.beginPath();
    if (checkpoint.entry?.deltaFrom === null) context.rect(x(place) - 5, y - 5, 10, 10);
    else context.arc(x(place), y, radius, 0, 2 * Math.PI);
    context.strokeStyle = context.fillStyle;
    context.lineWidth = 1;
    if (checkpoint.gone) context.stroke();
    else context.fill();
  }
  const best = stops.find((it) => it.best);
  if (best) {
    // Beside the selection's line, which would hide it.
    context.save();
    context.translate(x(best.place) - (best === stops[selected] ? 13 : 0), y);
    context.fillStyle = palette.good;
    context.beginPath();
    symbol(symbolStar, 62).context(context)();
    context.fill();
    context.restore();
  }
  const stop = stops[selected];
  if (!stop) return;
  context.fillStyle = palette.accent;
  context.fillRect(x(stop.place) - 1, 2, 2, y - 2);
  context.beginPath();
  if (stop.checkpoint.entry?.deltaFrom === null) context.rect(x(stop.place) - 6, y - 6, 12, 12);
  else context.arc(x(stop.place), y, 5, 0, 2 * Math.PI);
  context.fill();
}

/** `selected` is −1 in the lane of another run. The run's name, where it shows, reaches to `nameEnd`. */
export function paintLane(scene: LaneScene, lane: Lane, selected: number, nameEnd: number): void {
  const { context, palette, width, height, loss, movement } = scene;
  context.textBaseline = 'middle';
  paintEnds(scene, loss, GUTTER - 9, 'right', palette.muted);
  paintEnds(scene, movement, width - GUTTER + 9, 'left', palette.accent);
  context.save();
  context.beginPath();
  context.rect(GUTTER - 7, 0, width - 2 * GUTTER + 14, height);
  context.clip();
  paintMarks(scene, lane.stops, nameEnd);
  paintBytes(scene, lane.stops);
  paintArcs(scene, lane, selected);
  if (isBare(lane)) {
    context.fillStyle = palette.line;
    context.fillRect(GUTTER, height - FOOT / 2 - 1, width - 2 * GUTTER, 2);
  }
  const dashes = { colour: palette.accent, isDashed: true, hasDots: true };
  if (movement) paintLine(scene, lane.movement, movement, dashes);
  if (loss) paintLine(scene, lane.stored, loss, { colour: palette.text });
  for (const curve of lane.losses) {
    const isEvaluation = curve.series.kind === 'eval-loss';
    const colour = isEvaluation ? palette.good : palette.text;
    paintCurve(scene, curve, loss, PLOT_TOP, { colour, hasDots: isEvaluation });
  }
  paintStops(scene, lane.stops, selected);
  context.restore();
}
