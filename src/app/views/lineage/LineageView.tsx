import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { clamp } from '../../../model/clamp';
import { formatBytes, formatCount, plural } from '../../../model/wording';
import { textsParam } from '../../state/param-kinds';
import { useParam } from '../../state/params';
import { select, useOptionalSelection } from '../../state/selection';
import { useSnapshot } from '../../state/session';
import { useSize } from '../../kit/canvas';
import { Card, Sheet } from '../../kit/cards';
import { Button } from '../../kit/controls';
import { Badge, Hint } from '../../kit/panels';
import { Toolbar } from '../../kit/Toolbar';
import { Arcs } from './Arcs';
import { ChangeGrid } from './ChangeGrid';
import styles from './lineage.module.css';
import { useMeasuredChanges } from './measured';
import { VersionCard } from './VersionCard';
import { ownPartOf } from '../../../compare/versions';
import { restoreChain, shortName, versionsOf, type Version } from './versions';

/** A version that has no checkpoint, and the checkpoint that was selected then: moving on ends it. */
const VERSION = textsParam('version');

const COLUMN = { least: 78, most: 170 };

function VersionButton({
  version,
  isSelected,
  onClick,
}: {
  version: Version;
  isSelected: boolean;
  onClick: () => void;
}): ReactNode {
  const { id, kind, entry } = version;
  return (
    <button
      type="button"
      className={styles.version}
      aria-pressed={isSelected}
      title={`Version ${id}`}
      onClick={onClick}
    >
      <i data-kind={kind} />
      <strong>{shortName(id)}</strong> <small>{kind !== 'unknown' && kind}</small>{' '}
      <small>{entry && formatBytes(entry.fullBytes)}</small>
      {entry?.tags.slice(0, 3).map((tag, index) => (
        <Badge key={index} tone="plain">
          {tag}
        </Badge>
      ))}
    </button>
  );
}

export default function LineageView(): ReactNode {
  const everything = useSnapshot((snapshot) => snapshot.catalog);
  const { run, checkpoint: current } = useOptionalSelection() ?? {};
  const catalog = useMemo(() => ownPartOf(everything, run), [everything, run]);
  const [[picked, pickedAt], setPicked] = useParam(VERSION);
  const [ref, { width }] = useSize();
  const versions = useMemo(() => versionsOf(catalog), [catalog]);
  const all = useMemo(() => [...versions.values()], [versions]);
  const selected =
    (pickedAt === current?.id ? versions.get(picked ?? '') : undefined) ??
    versions.get(String(current?.step)) ??
    all.at(-1);

  // As many versions as fit, around the selected one.
  const nameWidth = Math.min(150, width / 4);
  const count = Math.min(all.length, Math.max(2, Math.floor((width - nameWidth) / COLUMN.least)));
  const columnWidth = Math.min(COLUMN.most, (width - nameWidth) / count);
  const first = clamp((selected?.place ?? 0) - (count >> 1), 0, all.length - count);
  const shown = useMemo(() => all.slice(first, first + count), [all, first, count]);
  const measured = useMeasuredChanges(shown, versions);
  if (!selected) return null;
  const chain = restoreChain(versions, selected);

  function choose(version: Version | undefined): void {
    if (!version) return;
    setPicked(version.checkpoint ? [] : [version.id, ...(current ? [current.id] : [])]);
    select({ checkpoint: version.checkpoint?.id });
  }

  const range =
    count < all.length ? `${formatCount(first + 1)} to ${formatCount(first + count)} of ` : '';
  return (
    <Sheet>
      <Toolbar>
        <Button
          aria-label="Previous version"
          disabled={selected.place === 0}
          onClick={() => choose(all[selected.place - 1])}
        >
          <ChevronLeft size={15} />
        </Button>
        <Button
          aria-label="Next version"
          disabled={selected === all.at(-1)}
          onClick={() => choose(all[selected.place + 1])}
        >
          <ChevronRight size={15} />
        </Button>
      </Toolbar>
      <VersionCard version={selected} chain={chain} measured={measured.get(selected)} />
      <Card title="Lineage, as recorded" aside={range + plural(all.length, 'version')}>
        <div ref={ref}>
          <div style={{ marginLeft: nameWidth }}>
            <Arcs shown={shown} versions={versions} chain={chain} columnWidth={columnWidth} />
            <div className={styles.versions} style={{ gridAutoColumns: columnWidth }}>
              {shown.map((version) => (
                <VersionButton
                  key={version.id}
                  version={version}
                  isSelected={version === selected}
                  onClick={() => choose(version)}
                />
              ))}
            </div>
          </div>
          <ChangeGrid
            shown={shown}
            selected={selected}
            measured={measured}
            nameWidth={nameWidth}
            columnWidth={columnWidth}
          />
        </div>
        <Hint>
          ● recorded as changed · ○ named by the entry · ! does not hold
          {measured.size > 0 && ' · beside each, the measured relative L2'}. A thick arc is needed
          to restore the selected version; a dashed one leads to a version that is stored in full.
          ipfrs records only added tensors as changed, and 30% of the full size as a delta's bytes.
        </Hint>
      </Card>
    </Sheet>
  );
}
