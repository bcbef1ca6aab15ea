import type { ReactNode } from 'react';
import { statisticsOf, type Measurements } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import { Badge } from './panels';

export type Health = 'nan' | 'unreadable' | 'infinite' | 'fine';

export const HEALTH_WORDS: Record<Health, string> = {
  nan: 'NaN',
  infinite: 'Inf',
  unreadable: 'unreadable',
  fine: '',
};

/** The worst that is known of any of the tensors. */
export function healthOf(tensors: readonly Tensor[], measurements: Measurements): Health {
  let health: Health = 'fine';
  for (const tensor of tensors) {
    const statistics = statisticsOf(measurements, tensor);
    if (statistics && statistics.nan > 0) return 'nan';
    if (tensor.values.kind === 'unreadable' || measurements.failures.has(tensor.id))
      health = 'unreadable';
    else if (health === 'fine' && statistics && statistics.posInf + statistics.negInf > 0)
      health = 'infinite';
  }
  return health;
}

export function HealthBadge({ health }: { health: Health }): ReactNode {
  if (health === 'nan') return <Badge tone="nan">NaN</Badge>;
  if (health === 'unreadable') return <Badge tone="error">unreadable</Badge>;
  return health === 'infinite' && <Badge tone="plain">Inf</Badge>;
}
