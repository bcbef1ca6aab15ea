import { useEffect, useState, type ChangeEvent, type ReactNode } from 'react';
import styles from './FileIntake.module.css';
import { openDropped, openPasted, openPicked } from './local-files';

const FILES_ID = 'file-picker';
const FOLDER_ID = 'folder-picker';

export const pickFiles = (): void => document.getElementById(FILES_ID)?.click();
export const pickFolder = (): void => document.getElementById(FOLDER_ID)?.click();

function onPicked({ target }: ChangeEvent<HTMLInputElement>): void {
  openPicked(target.files ?? []);
  // Otherwise picking the same file again would be no change.
  target.value = '';
}

function onPaste({ target, clipboardData }: ClipboardEvent): void {
  const isTyping = target instanceof Element && target.closest('input, textarea');
  if (clipboardData && !isTyping) openPasted(clipboardData);
}

/** The pickers, and dropping and pasting anywhere on the page. */
export function FileIntake(): ReactNode {
  const [isHovering, setHovering] = useState(false);
  useEffect(() => {
    const controller = new AbortController();
    // Entering a child comes before leaving its parent, so they are counted.
    let depth = 0;
    function onDrag(event: DragEvent): void {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (event.type === 'dragenter') depth += 1;
      if (event.type === 'dragleave') depth -= 1;
      if (event.type === 'drop') {
        depth = 0;
        openDropped(event.dataTransfer);
      }
      setHovering(depth > 0);
    }
    for (const type of ['dragenter', 'dragover', 'dragleave', 'drop'] as const)
      addEventListener(type, onDrag, controller);
    document.addEventListener('paste', onPaste, controller);
    return () => controller.abort();
  }, []);
  return (
    <>
      <input
        id={FILES_ID}
        type="file"
        aria-label="Open files"
        hidden
        multiple
        onChange={onPicked}
      />
      <input
        id={FOLDER_ID}
        type="file"
        aria-label="Open folder"
        hidden
        onChange={onPicked}
        {...{ webkitdirectory: '' }}
      />
      {isHovering && (
        <div className={styles.veil}>
          <strong>Drop to open</strong>
          Files stay in this browser
        </div>
      )}
    </>
  );
}
