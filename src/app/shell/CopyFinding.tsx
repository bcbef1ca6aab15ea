import { useState, type ReactNode } from 'react';
import type { FindingGroup } from '../../model/finding';
import { Button } from '../kit/controls';
import { download } from '../kit/download';
import { reportFailure } from '../state/opening';
import { backend } from '../state/session';

async function markdownOf(group: FindingGroup): Promise<Blob> {
  const { findingMarkdown } = await import('../../exchange/markdown');
  return new Blob([findingMarkdown(backend.snapshot.catalog, group)], { type: 'text/plain' });
}

const pictureOf = async (group: FindingGroup): Promise<Blob> =>
  (await import('../views/share/finding-picture')).findingPicture(backend.snapshot, group);

/** Gives what came of it. The clipboard gets promises, since Safari lets it be written only within the click. */
async function copy(group: FindingGroup, withPicture: boolean): Promise<string> {
  const [text, picture] = [markdownOf(group), withPicture ? pictureOf(group) : undefined];
  try {
    const forms = { 'text/plain': text, ...(picture && { 'image/png': picture }) };
    await navigator.clipboard.write([new ClipboardItem(forms)]);
    return picture ? 'Copied as Markdown and as a picture.' : 'Copied as Markdown.';
  } catch {
    // A page on plain HTTP has no clipboard.
    download('finding.md', await text);
    if (picture) download('finding.png', await picture);
    return 'The browser would not copy it, so it was saved.';
  }
}

/** Where it is pasted, a program takes the picture if it can, so the text can be had alone too. */
export function CopyFinding({ group }: { group: FindingGroup }): ReactNode {
  const [outcome, setOutcome] = useState('');
  const start = (withPicture: boolean) => () =>
    void copy(group, withPicture).then(setOutcome, reportFailure);
  return (
    <li>
      <Button look="link" onClick={start(true)}>
        Copy finding
      </Button>
      {' · '}
      <Button look="link" onClick={start(false)}>
        Copy as text
      </Button>
      <p role="status">{outcome}</p>
    </li>
  );
}
