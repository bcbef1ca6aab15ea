import type { Snapshot } from '../../engine/snapshot';
import { useSnapshot } from './session';

const SIGNS = { error: '✖', warning: '⚠' };

function titleOf({ diagnosis: { groups } }: Snapshot): string | undefined {
  const gravest =
    groups.find(({ severity }) => severity === 'error') ??
    groups.find(({ severity }) => severity === 'warning');
  return gravest && `${SIGNS[gravest.severity as keyof typeof SIGNS]} ${gravest.title}`;
}

/** A tab in the background shows that something has gone wrong. */
export function followFindingsInTitle(): void {
  const plain = document.title;
  useSnapshot.subscribe((now, before) => {
    if (now.diagnosis === before.diagnosis) return;
    document.title = [titleOf(now), plain].filter(Boolean).join(' · ');
  });
}
