import { useLayoutEffect, useRef, type PointerEvent, type ReactNode } from 'react';
import { boxAt, isFrame, walk, type Rect } from '../../../graph/layout/scene';
import { clamp } from '../../../model/clamp';
import { beginFrame } from '../../kit/canvas';
import { plainColour, type Look } from './brush';
import type { Camera } from './camera';
import styles from './GraphCanvas.module.css';

const SIZE = { width: 64, height: 116 };
/** In pixels: a frame that is lower is painted as one box. */
const LEAST_FRAME = 4;

const percent = (share: number): string => `${100 * clamp(share, 0, 1)}%`;

/** The whole scene, stretched to one size, with the part that is in view. */
export function Minimap({
  look,
  view,
  camera,
}: {
  look: Look;
  view: Rect;
  camera: Camera;
}): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const whole = boxAt(look.scene, 0);
  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, SIZE);
    if (!context) return;
    const { scene, status } = look;
    const bounds = boxAt(scene, 0);
    const [across, down] = [SIZE.width / bounds.width, SIZE.height / bounds.height];
    const boxes: [item: number, box: Rect][] = [];
    walk(scene, (slot, box) => {
      const isEntered =
        isFrame(scene, slot) && box.height * down > LEAST_FRAME && box.width * across > 1;
      if (!isEntered) boxes.push([scene.items[slot]!, box]);
      return isEntered;
    });
    const isFaulty = ([item]: [number, Rect]): boolean =>
      status.nans[item]! + status.counts.failed[item]! > 0;
    for (const [item, { x, y, width, height }] of [...boxes, ...boxes.filter(isFaulty)]) {
      context.fillStyle = plainColour(look, item);
      context.fillRect(
        x * across,
        y * down,
        Math.max(1, width * across),
        Math.max(1, height * down),
      );
    }
  }, [look]);

  function point(event: PointerEvent<HTMLElement>): void {
    if (event.type === 'pointerdown') event.currentTarget.setPointerCapture(event.pointerId);
    else if (!event.currentTarget.hasPointerCapture(event.pointerId)) return;
    const { left, top } = event.currentTarget.getBoundingClientRect();
    const [x, y] = [(event.clientX - left) / SIZE.width, (event.clientY - top) / SIZE.height];
    camera.lookAt(x * whole.width, y * whole.height);
  }

  const [left, top] = [view.x / whole.width, view.y / whole.height];
  const [right, bottom] = [
    1 - left - view.width / whole.width,
    1 - top - view.height / whole.height,
  ];
  return (
    <div className={styles.minimap} hidden={Math.max(left, top, right, bottom) <= 0.01} aria-hidden>
      <div onPointerDown={point} onPointerMove={point} onPointerUp={() => camera.save()}>
        <canvas ref={canvas} style={SIZE} />
        <span style={{ inset: [top, right, bottom, left].map(percent).join(' ') }} />
      </div>
    </div>
  );
}
