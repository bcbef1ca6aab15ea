import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { stepWord, runTitle } from '../../compare/places';
import { formatBytes, formatCount, plural } from '../../model/wording';
import { moveCheckpoint } from '../state/arrangement';
import { closeCheckpoint } from '../state/opening';
import { select, useSelection } from '../state/selection';
import { useSnapshot } from '../state/session';
import { Button, Select } from '../kit/controls';
import { Badge, Heading } from '../kit/panels';
import { RowList, RowText } from '../kit/RowList';
import { showDialog } from './commands';
import { MoveMenu } from './MoveMenu';
import styles from './Sidebar.module.css';

export function CheckpointList({ onChosen }: { onChosen?: () => void }): ReactNode {
  const { run, checkpoint: current, index } = useSelection();
  const { runs, skipped } = useSnapshot(({ catalog }) => catalog);
  const marks = useSnapshot(({ diagnosis }) => diagnosis.marks);
  const { checkpoints } = run;
  const choose = (row: number): void => select({ checkpoint: checkpoints[row]?.id });

  function chooseRun(place: string): void {
    const others = runs[Number(place)]?.checkpoints ?? [];
    select({ checkpoint: (others.find(({ step }) => step === current.step) ?? others.at(-1))?.id });
  }

  function row(place: number): ReactNode {
    const checkpoint = checkpoints[place];
    if (!checkpoint) return null;
    const mark = marks.get(checkpoint.id);
    const step =
      checkpoint.step === null || checkpoint.entry
        ? ''
        : `${stepWord(checkpoint)} ${formatCount(checkpoint.step)}`;
    return (
      <RowText name={checkpoint.label} title={[checkpoint.label, step].join('\n')}>
        {checkpoint.gone && <Badge tone="plain">deleted</Badge>}
        {mark && <Badge tone={mark.tone}>{mark.text}</Badge>}
        {mark ? step.replace(/^\w+ /, '') : step}
      </RowText>
    );
  }

  const closing = `Close ${current.files.length === 1 ? current.files[0] : current.label}`;
  return (
    <div className={styles.checkpoints}>
      <div className={styles.head}>
        <Heading
          title={
            checkpoints.length > 1
              ? `Checkpoint ${formatCount(index + 1)} of ${formatCount(checkpoints.length)}`
              : 'Checkpoint'
          }
          aside={
            <>
              {checkpoints.length === 1 && current.bytes > 0 && formatBytes(current.bytes)}
              <span className={styles.move}>
                <MoveMenu />
              </span>
              <button
                type="button"
                className={styles.close}
                aria-label={closing}
                title={closing}
                onClick={() => closeCheckpoint(current.id)}
              >
                <X size={13} />
              </button>
            </>
          }
        />
      </div>
      {runs.length > 1 && (
        <div className={styles.filter}>
          <Select
            label="Run"
            value={String(runs.indexOf(run))}
            options={runs.map((each, place) => [String(place), runTitle(each)])}
            onChange={chooseRun}
          />
        </div>
      )}
      <RowList
        label="Checkpoints"
        role="listbox"
        count={checkpoints.length}
        selected={index}
        row={row}
        onCursor={choose}
        onMove={(from, to) => moveCheckpoint(checkpoints[from]!, run, to)}
        onChoose={(place) => {
          choose(place);
          onChosen?.();
        }}
      />
      {skipped.length > 0 && (
        <p className={styles.remark}>
          <Button look="link" onClick={() => showDialog('files')}>
            {plural(skipped.length, 'other file')} passed over
          </Button>
        </p>
      )}
    </div>
  );
}
