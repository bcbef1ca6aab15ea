import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { checkpointsOf, type Catalog } from '../../model/checkpoint';
import type { InputFile } from '../../model/origin';
import { formatBytes, naturalOrder, plural } from '../../model/wording';
import { closeAll, closeFiles } from '../state/opening';
import { useSnapshot } from '../state/session';
import { Button, Input } from '../kit/controls';
import { Message } from '../kit/Message';
import { Dialog } from '../kit/overlays';
import { Badge, Hint } from '../kit/panels';
import { matcherOf } from '../kit/tensor-names';
import styles from './dialogs.module.css';

const SHOWN = 200;

interface FileRow {
  readonly path: string;
  readonly batch?: string;
  readonly fate: 'refused' | 'passed over' | 'open';
  readonly note: string;
}

const FATES: readonly FileRow['fate'][] = ['refused', 'passed over', 'open'];

const keyOf = ({ path, batch = '' }: { path: string; batch?: string }): string =>
  `${batch}:${path}`;

function rowsOf(inputs: readonly InputFile[], catalog: Catalog): FileRow[] {
  const sizes = new Map(inputs.map((file) => [keyOf(file), formatBytes(file.origin.size)]));
  const rows: FileRow[] = [
    ...inputs.map(({ path, batch, origin }) => ({
      path,
      batch,
      fate: 'open' as const,
      note: formatBytes(origin.size),
    })),
    ...checkpointsOf(catalog).flatMap(({ files, batch, fileKinds, format, gone }) =>
      files.map((path, at) => ({
        path,
        batch,
        fate: 'open' as const,
        note: [
          fileKinds?.[at] ?? (at === 0 && format),
          gone ? 'deleted' : sizes.get(keyOf({ path, batch })),
        ]
          .filter(Boolean)
          .join(' · '),
      })),
    ),
    ...catalog.skipped.map(({ file, batch, reason }) => ({
      path: file,
      batch,
      fate: 'passed over' as const,
      note: reason,
    })),
    ...catalog.errors.map(({ file, batch, message }) => ({
      path: file,
      batch,
      fate: 'refused' as const,
      note: message,
    })),
  ];
  return [...new Map(rows.map((row) => [keyOf(row), row])).values()].sort(
    (a, b) => FATES.indexOf(a.fate) - FATES.indexOf(b.fate) || naturalOrder(a.path, b.path),
  );
}

export default function FilesDialog({ onClose }: { onClose: () => void }): ReactNode {
  const inputs = useSnapshot((snapshot) => snapshot.inputs);
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const [filter, setFilter] = useState('');
  const matches = matcherOf(filter);
  const rows = rowsOf(inputs, catalog).filter(({ path }) => matches(path));
  return (
    <Dialog title="Files" onClose={onClose}>
      <div className={styles.body}>
        <div className={styles.line}>
          <Input
            type="search"
            aria-label="Filter files"
            placeholder="Filter"
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
          />
          <Button
            onClick={() => {
              closeAll();
              onClose();
            }}
          >
            Close all
          </Button>
        </div>
        <ul className={styles.files}>
          {rows.slice(0, SHOWN).map(({ path, batch, fate, note }) => (
            <li key={keyOf({ path, batch })}>
              <div>
                <code>{path}</code>{' '}
                {batch !== undefined && <Badge tone="plain">opened later</Badge>}{' '}
                {fate !== 'open' && (
                  <Badge tone={fate === 'refused' ? 'error' : 'plain'}>{fate}</Badge>
                )}
                <Hint>
                  <Message text={note} />
                </Hint>
              </div>
              <Button
                look="quiet"
                aria-label={`Close ${path}`}
                onClick={() => closeFiles([path], batch)}
              >
                <X size={14} />
              </Button>
            </li>
          ))}
        </ul>
        {rows.length === 0 && <Hint>No files.</Hint>}
        {rows.length > SHOWN && (
          <Hint>Filter to see the {plural(rows.length - SHOWN, 'other')}.</Hint>
        )}
      </div>
    </Dialog>
  );
}
