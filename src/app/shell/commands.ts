import { create } from 'zustand';
import { formatBytes } from '../../model/wording';
import { notify } from '../state/notices';
import { closeAll, reportFailure } from '../state/opening';
import { backend } from '../state/session';
import { download } from '../kit/download';
import { hasManual, manualUrl } from '../kit/Message';
import { pickFiles, pickFolder } from './FileIntake';

export type DialogName = 'search' | 'keys' | 'files' | 'url' | 'share';

export const useDialog = create<{ dialog: DialogName | null }>(() => ({ dialog: null }));

export const showDialog = (dialog: DialogName | null): void => useDialog.setState({ dialog });

async function saveReport(): Promise<void> {
  if (!backend.snapshot.complete)
    notify('plain', 'The report will be saved when the scan has finished.');
  const [{ reportPieces }, snapshot] = await Promise.all([
    import('../../exchange/report'),
    backend.scan(),
  ]);
  if (!snapshot.complete)
    return notify('warning', 'The scan was cancelled, so no report was saved.');
  download(
    'ckptscope-report.json',
    new Blob([...reportPieces(snapshot, snapshot.diagnosis)], { type: 'application/json' }),
  );
}

export const exportReport = (): void => void saveReport().catch(reportFailure);

async function clearCache(): Promise<void> {
  const bytes = await (await import('../../backend/browser-shelf')).clearBrowserShelf();
  const held = bytes > 0 ? `It held ${formatBytes(bytes)} of measurements.` : 'It held nothing.';
  notify('plain', `This browser’s cache is cleared. ${held}`);
}

export interface Command {
  readonly title: string;
  readonly run: () => void;
  readonly needsFiles?: boolean;
}

export const OPEN_COMMANDS: readonly Command[] = [
  { title: 'Choose files…', run: pickFiles },
  { title: 'Choose a folder…', run: pickFolder },
  { title: 'Open URL…', run: () => showDialog('url') },
  { title: 'List all files…', run: () => showDialog('files'), needsFiles: true },
  { title: 'Close all', run: closeAll, needsFiles: true },
  { title: 'Clear the cache', run: () => void clearCache().catch(reportFailure) },
];

export const COMMANDS: readonly Command[] = [
  ...OPEN_COMMANDS,
  { title: 'Share…', run: () => showDialog('share'), needsFiles: true },
  { title: 'Export report', run: exportReport, needsFiles: true },
  { title: 'Keyboard shortcuts', run: () => showDialog('keys') },
  ...(hasManual() ? [{ title: 'Manual', run: () => void open(manualUrl('README')) }] : []),
];
