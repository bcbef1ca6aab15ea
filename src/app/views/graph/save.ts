import { boxAt, type Rect } from '../../../graph/layout/scene';
import { formatCount } from '../../../model/wording';
import { notify } from '../../state/notices';
import { loadThumbnails } from '../heatmap/loading/thumbnails';
import { download } from '../../kit/download';
import type { Look } from './brush';
import { paint } from './paint';
import { CanvasSurface, grown, rounded, type Surface } from './surface';
import { SvgSurface } from './svg-surface';

/** Within what every browser allows of a canvas. */
const MAX_SIDE = 16_000;
const MAX_PIXELS = 2 ** 26;
const MAX_SVG_BOXES = 20_000;
/** For the tags beside the outermost boxes. */
const MARGIN = 130;

function sheetOf({ scene }: Look): Rect {
  const { x, y, width, height } = boxAt(scene, 0);
  return { x: x - MARGIN, y, width: Math.ceil(width + 2 * MARGIN), height: Math.ceil(height + 16) };
}

function paintSheet(look: Look, surface: Surface, view: Rect, scale: number): void {
  surface.shape(rounded(grown(view, 1), 0), { fill: look.palette.stage });
  paint({ ...look, selected: undefined, surface, view, scale });
}

/** The canvas has asked only for those that were in view. */
async function awaitThumbnails({ scene, status }: Look): Promise<void> {
  if (scene.items.length > MAX_SVG_BOXES) return;
  await loadThumbnails([...scene.items].flatMap((item) => status.pictured(item) ?? []));
}

export async function saveSvg(look: Look): Promise<void> {
  if (look.scene.items.length > MAX_SVG_BOXES) {
    notify(
      'warning',
      `An SVG holds up to ${formatCount(MAX_SVG_BOXES)} boxes. Fold some groups first.`,
    );
    return;
  }
  await awaitThumbnails(look);
  const sheet = sheetOf(look);
  const ruler = new CanvasSurface(document.createElement('canvas').getContext('2d')!);
  const surface = new SvgSurface(sheet, ruler);
  paintSheet(look, surface, sheet, 1);
  download(`${look.status.checkpoint.label}-graph.svg`, surface.toBlob());
}

export async function savePng(look: Look): Promise<void> {
  await awaitThumbnails(look);
  const sheet = sheetOf(look);
  const { x, y, width, height } = sheet;
  const scale = Math.min(
    2,
    MAX_SIDE / Math.max(width, height),
    Math.sqrt(MAX_PIXELS / (width * height)),
  );
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(width * scale);
  canvas.height = Math.ceil(height * scale);
  const context = canvas.getContext('2d')!;
  context.setTransform(scale, 0, 0, scale, -x * scale, -y * scale);
  paintSheet(look, new CanvasSurface(context), sheet, Math.min(scale, 1));
  if (scale < 1)
    notify('plain', 'The picture was scaled down to fit a PNG. An SVG keeps every detail.');
  canvas.toBlob((blob) => blob && download(`${look.status.checkpoint.label}-graph.png`, blob));
}
