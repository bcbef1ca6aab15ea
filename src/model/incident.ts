export const INCIDENT_KINDS = ['non-finite-loss', 'non-finite-gradient', 'loss-spike'] as const;
export const SPIKE_CAUSES = ['batch', 'weights'] as const;

/** Why the flight recorder ran a training step again, and what that showed. */
export interface Incident {
  readonly kind: (typeof INCIDENT_KINDS)[number];
  /** Of the whole step, as it first ran. */
  readonly loss: number | null;
  readonly usualLoss: number | null;
  readonly rank: number | null;
  /** The recorded pass went wrong in the same way. */
  readonly reproduced: boolean;
  /** Of a spike: `weights` where the batch before it does as badly under them. */
  readonly cause: (typeof SPIKE_CAUSES)[number] | null;
  /** Of a spike: where the batch's values first stand out, or else where values are largest. */
  readonly node: number | null;
  /** The root mean square at that node, over that of the batch before. */
  readonly growth: number | null;
}
