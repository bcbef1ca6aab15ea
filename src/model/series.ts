/** What a curve measures, as far as its name tells. */
export type SeriesKind =
  | 'loss'
  | 'eval-loss'
  | 'learning-rate'
  | 'gradient-norm'
  | 'optimizer-steps'
  | 'scheduler-steps'
  | 'loss-scale'
  | 'other';

export type StepUnit = 'step' | 'epoch' | 'version';

/** A curve through a run. Its steps rise strictly: where one was logged again, the later value stands. */
export interface Series {
  /** As it was logged. */
  readonly name: string;
  readonly kind: SeriesKind;
  /** `trainer` is a Hugging Face Trainer's `log_history`; `checkpoints` has one point from each. */
  readonly source: 'log' | 'trainer' | 'checkpoints';
  readonly unit: StepUnit;
  readonly steps: Float64Array;
  readonly values: Float64Array;
}

const LAYER_CURVE = /^(?:rank(\d+)\/)?layers\/(\w+)\/(.+)$/;

/** The parts of a name that the flight recorder logs: `layers/grad_norm/blocks.0`. */
export function layerCurveOf(name: string): { rank: number; metric: string; layer: string } | null {
  const [, rank = 0, metric, layer] = LAYER_CURVE.exec(name) ?? [];
  return metric && layer ? { rank: Number(rank), metric, layer } : null;
}
