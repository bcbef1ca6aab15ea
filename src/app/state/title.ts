import type { Snapshot } from '../../engine/snapshot';
import { useSnapshot } from './session';

const SIGNS = { error: '✖', warning: '⚠' };

function titleOf({ diagnosis: { groups, rotations = [] } }: Snapshot): string | undefined {
  const gravest =
    groups.find(({ severity }) => severity === 'error') ??
    groups.find(({ severity }) => severity === 'warning');
  // So that a further trouble changes the title too, and at its front, which a narrow tab shows.
  const count = groups.filter(({ severity }) => severity !== 'note').length + rotations.length;
  const sign = gravest && SIGNS[gravest.severity as keyof typeof SIGNS];
  return gravest && `${sign}${count > 1 ? ` (${count})` : ''} ${gravest.title}`;
}

/** A tab in the background shows that something has gone wrong. */
export function followFindingsInTitle(): void {
  const plain = document.title;
  useSnapshot.subscribe((now, before) => {
    if (now.diagnosis === before.diagnosis) return;
    document.title = [titleOf(now), plain].filter(Boolean).join(' · ');
  });
}
