import { leastIndex } from 'd3';
import {
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from 'react';
import { placeName } from '../../../compare/places';
import { select } from '../../state/selection';
import { Tip } from '../changes/Tip';
import { beginFrame } from '../../kit/canvas';
import { usePalette } from '../../kit/palette';
import { stopFacts, type Lane } from './lane';
import { paintLane, type LaneScene } from './paint-lane';
import styles from './Timeline.module.css';

interface RunLaneProps {
  readonly lane: Lane;
  readonly scene: Omit<LaneScene, 'context' | 'palette'>;
  /** −1 where the selected checkpoint is in another run. */
  readonly selected: number;
  readonly isNamed: boolean;
}

/** One run, as a slider over its checkpoints. */
export function RunLane({ lane, scene, selected, isNamed }: RunLaneProps): ReactNode {
  const { run, stops } = lane;
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const name = useRef<HTMLElement>(null);
  const [hover, setHover] = useState<{ index: number; x: number; y: number }>();
  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, scene);
    const nameEnd = name.current ? name.current.offsetLeft + name.current.offsetWidth + 6 : 0;
    if (context) paintLane({ ...scene, context, palette }, lane, selected, nameEnd);
  }, [lane, scene, palette, selected]);

  const goTo = (index: number): void =>
    select({ checkpoint: stops[Math.max(0, Math.min(stops.length - 1, index))]!.checkpoint.id });

  function onPointer(event: PointerEvent<HTMLElement>): void {
    const { currentTarget, pointerId, clientX, clientY } = event;
    const place = scene.x.invert(clientX - currentTarget.getBoundingClientRect().left);
    const index = leastIndex(stops, (stop) => Math.abs(stop.place - place)) ?? 0;
    if (event.type === 'pointerdown') currentTarget.setPointerCapture(pointerId);
    const isScrubbing = currentTarget.hasPointerCapture(pointerId);
    if (isScrubbing) goTo(index);
    setHover(isScrubbing ? undefined : { index, x: clientX, y: clientY });
  }

  function onKeyDown(event: KeyboardEvent): void {
    const from = selected < 0 ? stops.length : selected;
    const to = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      PageUp: from + 10,
      PageDown: from - 10,
      Home: 0,
      End: stops.length,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    goTo(to);
  }

  const current = stops[selected] ?? stops.at(-1)!;
  const hovered = hover && stops[hover.index];
  return (
    <div
      className={styles.lane}
      role="slider"
      aria-label={isNamed ? `Checkpoint of ${run.name}` : 'Checkpoint'}
      aria-valuemin={1}
      aria-valuemax={stops.length}
      aria-valuenow={stops.indexOf(current) + 1}
      aria-valuetext={[placeName(run, current.checkpoint), ...stopFacts(current)].join('; ')}
      tabIndex={0}
      onPointerDown={onPointer}
      onPointerMove={onPointer}
      onPointerLeave={() => setHover(undefined)}
      onKeyDown={onKeyDown}
    >
      <canvas ref={canvas} style={{ width: scene.width, height: scene.height }} />
      {isNamed && (
        <b ref={name} data-current={selected >= 0}>
          {run.name}
        </b>
      )}
      {hover && hovered && (
        <Tip at={hover} title={placeName(run, hovered.checkpoint)} lines={stopFacts(hovered)} />
      )}
    </div>
  );
}
