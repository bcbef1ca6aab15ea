import { pathRound } from 'd3';
import type { Rect } from '../../../graph/layout/scene';
import { DASH, type CanvasSurface, type Ink, type Pen, type Surface, type Type } from './surface';

const SVG = 'http://www.w3.org/2000/svg';
/** Characters that XML cannot hold, even escaped. */
const UNWRITABLE = /[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]/gu;

type Attributes = Record<string, string | number | false | undefined>;

function element(name: string, attributes: Attributes): SVGElement {
  const made = document.createElementNS(SVG, name);
  for (const [key, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) made.setAttribute(key, String(value));
  return made;
}

export class SvgSurface implements Surface {
  private readonly root: SVGElement;

  /** `ruler` measures the text. */
  constructor(
    { x, y, width, height }: Rect,
    private readonly ruler: CanvasSurface,
  ) {
    const viewBox = [x, y, width, height].join(' ');
    this.root = element('svg', { width, height, viewBox, 'stroke-linejoin': 'round' });
  }

  shape(trace: (pen: Pen) => void, { fill = 'none', stroke, width, dashed, alpha }: Ink): void {
    const path = pathRound(2);
    trace(path);
    const line = { stroke, 'stroke-width': width, 'stroke-dasharray': dashed && DASH.join(' ') };
    this.root.append(element('path', { d: path.toString(), fill, opacity: alpha, ...line }));
  }

  text(text: string, x: number, y: number, type: Type): void {
    const made = element('text', {
      x,
      y: y + 0.35 * type.size,
      fill: type.colour,
      'font-family': type.family,
      'font-size': type.size,
      'font-weight': type.weight,
      'text-anchor': type.centred && 'middle',
    });
    made.textContent = this.ruler.fit(text, type).replace(UNWRITABLE, '\uFFFD');
    this.root.append(made);
  }

  measure(text: string, type: Type): number {
    return this.ruler.measure(text, type);
  }

  image(picture: HTMLCanvasElement, box: Rect): void {
    const look = { preserveAspectRatio: 'none', 'image-rendering': 'pixelated' };
    this.root.append(element('image', { ...box, ...look, href: picture.toDataURL() }));
  }

  toBlob(): Blob {
    return new Blob([new XMLSerializer().serializeToString(this.root)], { type: 'image/svg+xml' });
  }
}
