import { leastIndex } from 'd3';
import {
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from 'react';
import { placeName, runTitle } from '../../../compare/places';
import { formatCount } from '../../../model/wording';
import { useParam } from '../../state/params';
import { MARKED_SERIES, select } from '../../state/selection';
import { Tip } from '../changes/Tip';
import { beginFrame } from '../../kit/canvas';
import { usePalette } from '../../kit/palette';
import { Cursors } from './Cursors';
import { readingOf } from './curves';
import type { Steps } from './CurveStrip';
import { stopFacts, type Lane } from './lane';
import { markByKey, markStep } from './marking';
import { stepUnder } from './paint-curve';
import { FOOT, paintLane, type LaneScene } from './paint-lane';
import styles from './Timeline.module.css';

interface RunLaneProps {
  readonly lane: Lane;
  readonly scene: Omit<LaneScene, 'context' | 'palette'>;
  /** −1 where the selected checkpoint is in another run. */
  readonly selected: number;
  readonly isNamed: boolean;
  readonly steps: Steps;
  readonly onPoint: (step: number | undefined) => void;
}

/** In pixels: this near to a checkpoint, the pointer tells of that and not of the curves. */
const STOP_REACH = 6;

/** One run, as a slider over its checkpoints. */
export function RunLane(props: RunLaneProps): ReactNode {
  const { lane, scene, selected, isNamed, steps, onPoint } = props;
  const { run, stops, losses } = lane;
  const [markedSeries] = useParam(MARKED_SERIES);
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const name = useRef<HTMLElement>(null);
  const [hover, setHover] = useState<{ index: number; step?: number; x: number; y: number }>();
  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, scene);
    const nameEnd = name.current ? name.current.offsetLeft + name.current.offsetWidth + 6 : 0;
    if (context) paintLane({ ...scene, context, palette }, lane, selected, nameEnd);
  }, [lane, scene, palette, selected]);

  const goTo = (index: number): void =>
    select({ checkpoint: stops[Math.max(0, Math.min(stops.length - 1, index))]!.checkpoint.id });

  function onPointer(event: PointerEvent<HTMLElement>): void {
    const { currentTarget, pointerId, clientX, clientY } = event;
    const { left, top } = currentTarget.getBoundingClientRect();
    const across = (stop: (typeof stops)[number]): number =>
      Math.abs(scene.x(stop.place) + left - clientX);
    const index = leastIndex(stops, across) ?? 0;
    const isOnStop = across(stops[index]!) < STOP_REACH || clientY - top > scene.height - FOOT;
    const [loss] = losses;
    const step =
      loss && loss.series.source !== 'checkpoints' && !isOnStop
        ? stepUnder(loss, scene.x, scene.loss, [clientX - left, clientY - top])
        : undefined;
    if (event.type === 'pointerdown') currentTarget.setPointerCapture(pointerId);
    const isScrubbing = currentTarget.hasPointerCapture(pointerId);
    if (isScrubbing && (event.shiftKey || stops.length === 1) && step !== undefined)
      markStep(loss!.series, step);
    else if (isScrubbing) goTo(index);
    setHover(isScrubbing ? undefined : { index, step, x: clientX, y: clientY });
    onPoint(isScrubbing ? undefined : step);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const isForMark = event.shiftKey || event.key === 'Escape';
    if (
      isForMark &&
      losses[0] &&
      markByKey(event, losses[0].series, steps.marked ?? steps.selected)
    )
      return;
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
  const readingsAt = (step: number): string[] =>
    losses.flatMap((curve) => {
      const reading = readingOf(curve, step);
      return reading === undefined ? [] : `${curve.series.name} ${reading}`;
    });
  return (
    <div
      className={styles.lane}
      role="slider"
      aria-label={isNamed ? `Checkpoint of ${runTitle(run)}` : 'Checkpoint'}
      aria-valuemin={1}
      aria-valuemax={stops.length}
      aria-valuenow={stops.indexOf(current) + 1}
      aria-valuetext={[placeName(run, current.checkpoint), ...stopFacts(current)].join('; ')}
      tabIndex={0}
      onPointerDown={onPointer}
      onPointerMove={onPointer}
      onPointerLeave={() => {
        setHover(undefined);
        onPoint(undefined);
      }}
      onKeyDown={onKeyDown}
    >
      <canvas ref={canvas} style={{ width: scene.width, height: scene.height }} />
      <Cursors
        x={scene.x}
        y={scene.loss}
        pointed={steps.pointed}
        marked={steps.marked}
        curve={selected < 0 ? undefined : losses.find(({ series }) => series.name === markedSeries)}
      />
      {isNamed && (
        <b ref={name} data-current={selected >= 0}>
          {runTitle(run)}
        </b>
      )}
      {hover?.step !== undefined && (
        <Tip
          at={hover}
          title={`${losses[0]!.series.unit} ${formatCount(hover.step)}`}
          lines={readingsAt(hover.step)}
        />
      )}
      {hover && hover.step === undefined && hovered && (
        <Tip at={hover} title={placeName(run, hovered.checkpoint)} lines={stopFacts(hovered)} />
      )}
    </div>
  );
}
