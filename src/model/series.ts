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
