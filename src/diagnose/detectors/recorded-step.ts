import type { Incident } from '../../model/incident';
import type { Detector } from '../detector';

export interface RecordedStep {
  readonly kind: 'recorded-step';
  readonly index: number;
  readonly incident: Incident;
}

export const recordedStep: Detector<RecordedStep> = ({ run }) =>
  run.checkpoints.flatMap(({ incident }, index) =>
    incident ? { kind: 'recorded-step', index, incident } : [],
  );
