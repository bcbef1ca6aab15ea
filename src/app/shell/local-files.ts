// What the browser hands over by a drop, a picker or a paste, as input files.
import { isEmpty } from '../../engine/snapshot';
import { checkLimit } from '../../model/limits';
import { notify } from '../state/notices';
import { openLocalFiles, reportFailure, type LocalFile } from '../state/opening';
import { backend } from '../state/session';

const NOTHING_ARRIVED =
  'No files arrived. A browser skips symbolic links, which is all that a snapshot in the Hugging Face cache holds. Copy it with "cp -rL", or run "ckptscope FOLDER".';

const PASTED = 'pasted text';

function open(files: readonly LocalFile[]): void {
  if (files.length === 0) notify('error', NOTHING_ARRIVED);
  else void openLocalFiles(files);
}

async function childrenOf(folder: FileSystemDirectoryEntry): Promise<FileSystemEntry[]> {
  const reader = folder.createReader();
  const children: FileSystemEntry[] = [];
  // Entries come in batches, until an empty one.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return children;
    checkLimit('files', children.push(...batch));
  }
}

async function gather(entry: FileSystemEntry, found: LocalFile[]): Promise<void> {
  const path = entry.fullPath.slice(1);
  if (entry.isDirectory) {
    if (entry.name === '.git') return;
    const children = await childrenOf(entry as FileSystemDirectoryEntry);
    await Promise.all(children.map((child) => gather(child, found)));
    return;
  }
  const file = await new Promise<File | null>((resolve) =>
    (entry as FileSystemFileEntry).file(resolve, () => resolve(null)),
  );
  if (file) checkLimit('files', found.push({ path, file }));
  else notify('warning', `${path}: the browser could not read it.`);
}

export function openDropped({ items }: DataTransfer): void {
  const found: LocalFile[] = [];
  // The items are gone once the event returns, so every one is asked for now.
  const pending = [...items].flatMap((item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return gather(entry, found);
    const file = item.getAsFile();
    if (file) found.push({ path: file.name, file });
    return [];
  });
  Promise.all(pending).then(() => open(found), reportFailure);
}

export function openPicked(files: Iterable<File>): void {
  open([...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
}

export function openPasted(clipboard: DataTransfer): void {
  const text = clipboard.getData('text/plain');
  if (clipboard.files.length > 0) openPicked(clipboard.files);
  else if (text.trim() !== '') {
    // Ctrl+V is easily pressed by mistake, and must not disturb what is open.
    const options = { onlyCheckpoints: !isEmpty(backend.snapshot) };
    void openLocalFiles([{ path: PASTED, file: new File([text], PASTED) }], options);
  }
}
