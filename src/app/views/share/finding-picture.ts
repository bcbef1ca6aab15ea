// A finding as a picture that stands by itself: its words, the run's curve, and the tensor.
// It is drawn afresh, and is no screenshot, so that it shows no more than a summary holds.
import { extent, scaleLinear, scaleLog } from 'd3';
import { hasSteps } from '../../../compare/places';
import { seriesOf } from '../../../compare/series';
import { UNASKED_FETCH_BYTES, type Snapshot } from '../../../engine/snapshot';
import { extentOf, sentencesOf } from '../../../exchange/markdown';
import { Redactor } from '../../../exchange/privacy/redactor';
import { pooledBins, pooledPortrait } from '../../../exchange/privacy/values';
import { costOf } from '../../../measure/tiles/cost';
import { pictureOf } from '../../../measure/tiles/overview';
import { binsOf, FINITE, NAN, POS_INF } from '../../../measure/tiles/tile';
import { tensorNamed, type Checkpoint, type Run } from '../../../model/checkpoint';
import type { FindingGroup } from '../../../model/finding';
import type { Overview } from '../../../model/portrait';
import type { Series } from '../../../model/series';
import { countOf, hasValues, type Tensor } from '../../../model/tensor';
import { formatCount, formatShape, formatValue } from '../../../model/wording';
import { encodePng, fitText } from '../../kit/canvas';
import { readPalette, type Palette } from '../../kit/palette';
import { backend } from '../../state/session';
import { INF_COLOURS, placerOf, rampOf, type Colouring } from '../heatmap/colour/colours';

const WIDTH = 720;
const PADDING = 24;
const LINE = 20;
const FIGURE_HEIGHT = 200;
const DENSITY = 2;
/** More values would keep the clipboard waiting for too long. */
const MOST_VALUES = 2 ** 27;

type Context = CanvasRenderingContext2D;

interface Figure {
  readonly caption: string;
  /** At the origin, within this width and `FIGURE_HEIGHT`. */
  draw(context: Context, width: number): void;
}

function wrapped(context: Context, text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(/\s+/)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && context.measureText(longer).width <= width)
      lines[lines.length - 1] = longer;
    else lines.push(fitText(context, word, width, 'start'));
  }
  return lines;
}

function curveFigure(
  { name, unit, steps, values }: Series,
  mark: number | undefined,
  palette: Palette,
): Figure {
  const [low = 0, high = 1] = extent(values.filter(Number.isFinite));
  const isLog = low > 0 && high > 30 * low;
  const [first, last] = [
    Math.min(steps[0]!, mark ?? Infinity),
    Math.max(steps.at(-1)!, mark ?? -Infinity),
  ];
  function draw(context: Context, width: number): void {
    const [left, bottom] = [56, FIGURE_HEIGHT - LINE];
    const x = scaleLinear([first, last], [left, width - 2]);
    const y = (isLog ? scaleLog : scaleLinear)([low, high], [bottom, 6]);
    context.fillStyle = palette.muted;
    context.fillText(formatCount(first), left, FIGURE_HEIGHT - 4);
    context.textAlign = 'right';
    context.fillText(formatCount(last), width, FIGURE_HEIGHT - 4);
    for (const end of [low, high]) context.fillText(formatValue(end, 3), left - 8, y(end) + 4);
    context.fillStyle = palette.line;
    for (const end of [low, high]) context.fillRect(left, y(end), width - left, 1);
    context.fillStyle = palette.text;
    if (mark !== undefined) context.fillRect(x(mark) - 0.5, 0, 1, bottom);
    context.beginPath();
    values.forEach((value, at) => {
      const place = x(steps[at]!);
      context.fillStyle = Number.isNaN(value) ? palette.nan : INF_COLOURS.positive;
      if (!Number.isFinite(value)) context.fillRect(place - 2, 0, 4, 10);
      else context[Number.isFinite(values[at - 1]) ? 'lineTo' : 'moveTo'](place, y(value));
    });
    Object.assign(context, { strokeStyle: palette.accent, lineWidth: 1.5 }).stroke();
  }
  const marked = mark === undefined ? '' : `, marked at ${unit} ${formatCount(mark)}`;
  return { caption: `${name}${isLog ? ' (log)' : ''}${marked}`, draw };
}

function tensorFigure(tensor: Tensor, overview: Overview, palette: Palette): Figure | undefined {
  const { tile } = pictureOf(tensor.shape, overview) ?? {};
  if (!tile) return undefined;
  const [low, high] = overview.scale;
  const colouring = { low, high, scale: 'linear', map: 'auto', inverted: false } as Colouring;
  const [place, ramp] = [placerOf(colouring), rampOf(colouring, palette)];
  const [rows, columns] = binsOf(tile);
  const draw = (context: Context, width: number): void => {
    const [across, down] = [width / columns, (FIGURE_HEIGHT - LINE) / rows];
    tile.flags.forEach((flags, at) => {
      const marked =
        flags & NAN ? palette.nan : INF_COLOURS[flags & POS_INF ? 'positive' : 'negative'];
      context.fillStyle =
        flags & FINITE ? ramp(place(tile.max[at]!)) : flags ? marked : palette.panel;
      context.fillRect(
        (at % columns) * across,
        Math.floor(at / columns) * down,
        across + 0.5,
        down + 0.5,
      );
    });
    context.fillStyle = palette.muted;
    const nan = tile.flags.some((flags) => flags & NAN) ? '; magenta is NaN' : '';
    context.fillText(
      `${formatShape(tensor.shape)}, the largest value of each bin${nan}`,
      0,
      FIGURE_HEIGHT - 4,
    );
  };
  return { caption: tensor.name, draw };
}

async function overviewOf(tensor: Tensor): Promise<Overview | undefined> {
  const mostBins = pooledBins(tensor);
  const isNear = hasValues(tensor) && costOf(tensor).remoteBytes <= UNASKED_FETCH_BYTES;
  if (!isNear || mostBins === 0 || countOf(tensor.shape) > MOST_VALUES)
    return pooledPortrait(tensor, tensor.portrait ?? {}).overview;
  const input = { tensor, budgetBytes: 4096, mostBins };
  return (await backend.pool.run('sharing.portraits', [input]).catch(() => []))[0]?.overview;
}

async function figuresOf(
  snapshot: Snapshot,
  run: Run,
  at: Checkpoint | undefined,
  name = '',
): Promise<Figure[]> {
  const palette = readPalette();
  const curves = seriesOf(run, snapshot.measurements);
  const loss = curves.find(({ kind, steps }) => kind === 'loss' && steps.length > 1);
  const isOnCurve =
    at && at.step !== null && hasSteps(run) && loss?.unit === (at.stepUnit ?? 'step');
  const tensor = at && tensorNamed(at, name);
  const overview = tensor && (await overviewOf(tensor));
  return [
    loss && curveFigure(loss, isOnCurve ? Number(at.step) : undefined, palette),
    overview && tensorFigure(tensor, overview, palette),
  ].filter((figure) => figure !== undefined);
}

export async function findingPicture(snapshot: Snapshot, group: FindingGroup): Promise<Blob> {
  const { catalog } = snapshot;
  const { checkpoint: id, tensor } = group.findings[0] ?? {};
  const run = catalog.runs.find(({ checkpoints }) => checkpoints.some((one) => one.id === id));
  const checkpoint = run?.checkpoints.find((one) => one.id === id);
  const figures = run ? await figuresOf(snapshot, run, checkpoint, tensor) : [];

  const palette = readPalette();
  const redactor = new Redactor(catalog);
  const canvas = document.createElement('canvas');
  const context = canvas.getContext('2d')!;
  const inner = WIDTH - 2 * PADDING;
  const blocks = [
    { text: group.title, font: `600 16px ${palette.sans}` },
    ...sentencesOf(group).map((text) => ({ text, font: `13px ${palette.sans}` })),
  ].map(({ text, font }) => ({
    font,
    lines: wrapped(Object.assign(context, { font }), redactor.text(text), inner),
  }));
  const textHeight = blocks.reduce(
    (height, { lines }) => height + lines.length * LINE + 4,
    PADDING,
  );
  const height = textHeight + (figures.length > 0 ? FIGURE_HEIGHT + 2 * LINE : 0) + LINE + PADDING;
  Object.assign(canvas, { width: WIDTH * DENSITY, height: height * DENSITY });
  context.scale(DENSITY, DENSITY);
  context.fillStyle = palette.panel;
  context.fillRect(0, 0, WIDTH, height);
  context.fillStyle = group.severity === 'note' ? palette.muted : palette[group.severity];
  context.fillRect(0, 0, 4, height);

  context.translate(PADDING, PADDING + 14);
  for (const { font, lines } of blocks) {
    Object.assign(context, { font, fillStyle: palette.text });
    lines.forEach((line, at) => context.fillText(line, 0, at * LINE));
    context.translate(0, lines.length * LINE + 4);
  }
  Object.assign(context, { font: `11px ${palette.sans}`, fillStyle: palette.muted });
  const width = (inner + PADDING) / figures.length - PADDING;
  figures.forEach((figure, at) => {
    context.save();
    context.translate(at * (width + PADDING), LINE);
    context.fillText(fitText(context, redactor.text(figure.caption), width, 'start'), 0, -8);
    figure.draw(context, width);
    context.restore();
  });
  const source = ['ckptscope', run?.name, checkpoint?.label, extentOf(catalog)]
    .filter(Boolean)
    .join(' · ');
  context.fillText(
    fitText(context, redactor.text(source), inner),
    0,
    height - textHeight - PADDING - 8,
  );
  return encodePng(canvas);
}
