import { CircleAlert, CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Verdict } from '../../model/finding';

const LOOKS = {
  error: [CircleAlert, 'var(--error)'],
  warning: [TriangleAlert, 'var(--warning)'],
  note: [Info, 'var(--muted)'],
  healthy: [CircleCheck, 'var(--good)'],
} as const;

export function SeverityIcon({ severity }: { severity: Verdict['severity'] }): ReactNode {
  const [Icon, colour] = LOOKS[severity];
  return (
    <Icon
      size={14}
      style={{ color: colour, marginTop: 2 }}
      role="img"
      aria-hidden={false}
      aria-label={severity}
    />
  );
}
