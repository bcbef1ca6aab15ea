// The graph is painted once, onto either a canvas or an SVG document.
import type { Path } from 'd3';
import type { Rect } from '../../../graph/layout/scene';
import { fitText } from '../../kit/canvas';

export type Pen = Pick<Path, 'moveTo' | 'lineTo' | 'bezierCurveTo' | 'arcTo' | 'arc' | 'closePath'>;

export interface Ink {
  readonly fill?: string;
  readonly stroke?: string;
  readonly width?: number;
  readonly dashed?: boolean;
  readonly alpha?: number;
}

export interface Type {
  readonly size: number;
  readonly family: string;
  readonly colour: string;
  readonly weight?: number;
  /** Longer text is cut. */
  readonly room?: number;
  readonly centred?: boolean;
}

export interface Surface {
  shape(trace: (pen: Pen) => void, ink: Ink): void;
  /** `y` is the middle of the line. */
  text(text: string, x: number, y: number, type: Type): void;
  measure(text: string, type: Type): number;
  image(picture: HTMLCanvasElement, box: Rect): void;
}

export const DASH = [4, 3];
/** No box has room for more, and measuring a name of megabytes would stall a frame. */
const MAX_TEXT = 200;

export function rounded({ x, y, width, height }: Rect, radius: number): (pen: Pen) => void {
  const r = Math.max(0, Math.min(radius, width / 2, height / 2));
  return (pen) => {
    pen.moveTo(x + r, y);
    pen.arcTo(x + width, y, x + width, y + height, r);
    pen.arcTo(x + width, y + height, x, y + height, r);
    pen.arcTo(x, y + height, x, y, r);
    pen.arcTo(x, y, x + width, y, r);
    pen.closePath();
  };
}

export const grown = ({ x, y, width, height }: Rect, by: number): Rect => ({
  x: x - by,
  y: y - by,
  width: width + 2 * by,
  height: height + 2 * by,
});

export class CanvasSurface implements Surface {
  private font = '';

  constructor(private readonly context: CanvasRenderingContext2D) {
    context.textBaseline = 'middle';
    context.lineJoin = 'round';
    context.imageSmoothingEnabled = false;
  }

  shape(trace: (pen: Pen) => void, { fill, stroke, width = 1, dashed, alpha = 1 }: Ink): void {
    const { context } = this;
    context.globalAlpha = alpha;
    context.beginPath();
    trace(context);
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (stroke) {
      context.strokeStyle = stroke;
      context.lineWidth = width;
      context.setLineDash(dashed ? DASH : []);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  text(text: string, x: number, y: number, type: Type): void {
    const fitted = this.fit(text, type);
    this.context.fillStyle = type.colour;
    this.context.textAlign = type.centred ? 'center' : 'left';
    this.context.fillText(fitted, x, y);
  }

  measure(text: string, type: Type): number {
    const fitted = this.fit(text, type);
    return this.context.measureText(fitted).width;
  }

  image(picture: HTMLCanvasElement, { x, y, width, height }: Rect): void {
    this.context.drawImage(picture, x, y, width, height);
  }

  fit(text: string, { size, family, weight = 400, room = Infinity }: Type): string {
    const font = `${weight} ${size}px ${family}`;
    if (font !== this.font) this.context.font = this.font = font;
    return fitText(this.context, text.slice(0, MAX_TEXT), room);
  }
}
