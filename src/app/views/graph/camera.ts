import { select, zoom, zoomIdentity, ZoomTransform, type D3ZoomEvent, type Selection } from 'd3';
import type { Rect } from '../../../graph/layout/scene';
import { clamp } from '../../../model/clamp';
import { writeTexts } from '../../state/params';
import type { Size } from '../../kit/canvas';
import { prefersReducedMotion } from '../../kit/palette';
import { DETAILED } from './brush';
import { CAMERA } from './params';

const MAX_SCALE = 2.5;
/** A small graph is worth seeing whole down to this scale, though only its titles show. */
const LEAST_OPENING_SCALE = 0.42;
const READING_SCALE = 0.9;
const GLIDE_MS = 220;
/** In pixels. */
const EDGE_ROOM = 24;

/** Which part of the scene the canvas shows. */
export class Camera {
  transform = zoomIdentity;
  size: Size = { width: 0, height: 0 };
  /** What it last wrote in the link, to tell that from a link that was opened. */
  saved: string | null = null;
  private bounds: Rect = { x: 0, y: 0, width: 1, height: 1 };
  private canvas?: Selection<HTMLCanvasElement, unknown, null, undefined>;
  private readonly listeners = new Set<() => void>();
  private readonly behaviour = zoom<HTMLCanvasElement, unknown>()
    .clickDistance(4)
    .constrain((transform) => this.keepInSight(transform))
    .on('zoom', ({ transform }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      this.transform = transform;
      for (const listener of this.listeners) listener();
    })
    .on('end', ({ sourceEvent }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      if (sourceEvent) this.save();
    });

  readonly attach = (canvas: HTMLCanvasElement | null): void => {
    this.canvas = canvas
      ? select(canvas).call(this.behaviour).on('dblclick.zoom', null)
      : undefined;
  };

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  frame(bounds: Rect, size: Size): void {
    [this.bounds, this.size] = [bounds, size];
    this.behaviour.scaleExtent([Math.min(0.2, 0.8 * this.fittingScale()), MAX_SCALE]);
  }

  save(steer = true, transform = this.transform): void {
    const [x, y] = transform.invert([this.size.width / 2, this.size.height / 2]);
    const values = [Number(x.toFixed(1)), Number(y.toFixed(1)), Number(transform.k.toPrecision(4))];
    this.saved = CAMERA.print(values);
    writeTexts({ [CAMERA.name]: this.saved }, { steer });
  }

  lookAt(x: number, y: number, scale = this.transform.k): void {
    this.jump(this.centredOn(x, y, scale));
  }

  /** In pixels. */
  shift(right: number, down: number): void {
    const { k, x, y } = this.transform;
    this.jump(new ZoomTransform(k, x + right, y + down));
  }

  /** All of the scene if it can be read so, else the part around `subject`, else its top. */
  open(subject: Rect | undefined, top: Rect, isSmall: boolean): void {
    const scale = this.fittingScale();
    const across = (this.size.width - EDGE_ROOM) / this.bounds.width;
    const reading = across > 0.85 * READING_SCALE ? Math.min(across, READING_SCALE) : READING_SCALE;
    this.jump(
      scale >= (isSmall ? LEAST_OPENING_SCALE : DETAILED)
        ? this.fitted()
        : this.around(subject ?? top, reading),
    );
  }

  fit(): void {
    this.glide(this.fitted(), true);
  }

  zoomBy(factor: number): void {
    const [x, y] = this.transform.invert([this.size.width / 2, this.size.height / 2]);
    this.glide(this.centredOn(x, y, this.transform.k * factor), true);
  }

  /** Moves only if the box is out of sight or too small to read. */
  bringIntoView(box: Rect, steer: boolean): void {
    const { k } = this.transform;
    const [left, top] = this.transform.apply([box.x, box.y]);
    const [right, bottom] = this.transform.apply([
      box.x + box.width,
      box.y + Math.min(box.height, 100),
    ]);
    const isInside =
      Math.min(left, top, this.size.width - right, this.size.height - bottom) >= EDGE_ROOM / 2;
    if (!isInside || k < LEAST_OPENING_SCALE)
      this.glide(this.around(box, k < DETAILED ? READING_SCALE : k), steer);
  }

  private fittingScale(): number {
    const { bounds, size } = this;
    return Math.min(
      1.1,
      (size.width - EDGE_ROOM) / bounds.width,
      (size.height - 8) / bounds.height,
    );
  }

  private fitted(): ZoomTransform {
    return this.centredOn(this.bounds.width / 2, this.bounds.height / 2, this.fittingScale());
  }

  /** Centred on the box as far as that shows no more empty space than it must. */
  private around(box: Rect, scale: number): ZoomTransform {
    function middle(wanted: number, extent: number, pixels: number): number {
      const half = pixels / scale / 2;
      return extent <= 2 * half ? extent / 2 : clamp(wanted, half, extent - half);
    }
    const x = middle(box.x + box.width / 2, this.bounds.width, this.size.width);
    const y = middle(box.y + Math.min(box.height, 100) / 2, this.bounds.height, this.size.height);
    return this.centredOn(x, y, scale);
  }

  private centredOn(x: number, y: number, scale: number): ZoomTransform {
    const [least, most] = this.behaviour.scaleExtent();
    const k = clamp(scale, least, most);
    return this.keepInSight(
      new ZoomTransform(k, this.size.width / 2 - x * k, this.size.height / 2 - y * k),
    );
  }

  private keepInSight({ k, x, y }: ZoomTransform): ZoomTransform {
    const held = (offset: number, extent: number, pixels: number): number =>
      clamp(offset, 2 * EDGE_ROOM - extent * k, pixels - 2 * EDGE_ROOM);
    const { bounds, size } = this;
    return new ZoomTransform(
      k,
      held(x, bounds.width, size.width),
      held(y, bounds.height, size.height),
    );
  }

  private jump(transform: ZoomTransform): void {
    if (this.canvas) this.behaviour.transform(this.canvas, this.keepInSight(transform));
  }

  private glide(transform: ZoomTransform, steer: boolean): void {
    this.save(steer, transform);
    if (prefersReducedMotion() || !this.canvas) this.jump(transform);
    else this.behaviour.transform(this.canvas.transition().duration(GLIDE_MS), transform);
  }
}

export function viewOf({ k, x, y }: ZoomTransform, { width, height }: Size): Rect {
  return { x: -x / k, y: -y / k, width: width / k, height: height / k };
}
