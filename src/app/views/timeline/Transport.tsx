import { ChevronLeft, ChevronRight, Pause, Play, ZoomOut } from 'lucide-react';
import { useEffect, useEffectEvent, type ReactNode } from 'react';
import { readParam, writeParam } from '../../state/params';
import { usePlayback } from '../../state/playback';
import { MARKED_STEP, select, stepBy, useSelection } from '../../state/selection';
import { Button } from '../../kit/controls';
import { useKeys } from '../../kit/use-keys';
import { STEPS, useAxis } from './axis';
import styles from './Timeline.module.css';

/** A run plays in about this long, at a pace within the bounds below. */
const RUN_MS = 12_000;
const [FASTEST_MS, SLOWEST_MS] = [150, 700];

const setPlaying = (playing: boolean): void => usePlayback.setState({ playing });

/** Previous, Play and next, with their keys. Play keeps to the brushed steps. */
export function Transport({ children }: { children: ReactNode }): ReactNode {
  const { run, index, checkpoint } = useSelection();
  const {
    axis: { placeOf, whole },
    brushed,
  } = useAxis();
  const { playing } = usePlayback();
  const [low, high] = brushed ?? whole;
  const played = run.checkpoints.filter(
    (it, at) => placeOf(it, at) >= low && placeOf(it, at) <= high,
  );
  const isAtEnd = !played.slice(0, -1).includes(checkpoint);
  const paceMs = Math.max(FASTEST_MS, Math.min(SLOWEST_MS, RUN_MS / played.length));

  const advance = useEffectEvent(() => (isAtEnd ? setPlaying(false) : stepBy(1)));
  useEffect(() => {
    if (!playing) return undefined;
    const timer = setInterval(() => advance(), paceMs);
    return () => clearInterval(timer);
  }, [playing, paceMs]);
  useEffect(() => () => setPlaying(false), []);

  function togglePlay(): void {
    if (!playing && isAtEnd && played[0]) select({ checkpoint: played[0].id });
    setPlaying(!playing);
  }

  const place = (): number => readParam(MARKED_STEP) ?? placeOf(checkpoint, index);
  const brush = (from: number, to: number): void =>
    writeParam(STEPS, from < to ? [from, to] : null);
  useKeys({
    ArrowLeft: () => stepBy(-1),
    ArrowRight: () => stepBy(1),
    ' ': togglePlay,
    '[': () => brush(place(), high),
    ']': () => brush(low, place()),
  });

  return (
    <div className={styles.transport}>
      {run.checkpoints.length > 1 && (
        <>
          <Button
            aria-label="Previous checkpoint"
            disabled={index === 0}
            onClick={() => stepBy(-1)}
          >
            <ChevronLeft size={15} />
          </Button>
          <Button onClick={togglePlay}>
            {playing ? (
              <Pause size={12} fill="currentColor" />
            ) : (
              <Play size={12} fill="currentColor" />
            )}
            {playing ? 'Pause' : 'Play'}
          </Button>
          <Button
            aria-label="Next checkpoint"
            disabled={index === run.checkpoints.length - 1}
            onClick={() => stepBy(1)}
          >
            <ChevronRight size={15} />
          </Button>
        </>
      )}
      {children}
      {brushed && (
        <Button aria-label="Show all steps" onClick={() => writeParam(STEPS, null)}>
          <ZoomOut size={15} />
        </Button>
      )}
    </div>
  );
}
