// Finds the file that spells each checkpoint's tokens. It is read only when a view shows them.
import type { Checkpoint, Run } from '../../model/checkpoint';
import type { InputFile } from '../../model/origin';
import type { OpenedFile } from '../opened';

const NAMES = ['tokenizer.json', 'vocab.json', 'vocab.txt'];

/** A Trainer leaves its tokenizer beside a checkpoint or above it, and an adapter relies on its base's. */
export function withTokenizers(
  runs: readonly Run[],
  files: ReadonlyMap<string, OpenedFile>,
): Run[] {
  function nearest({ files: [first = ''], details }: Checkpoint): InputFile | undefined {
    const folder = first.replace(/[^/]*$/, '');
    const paths = details.has('tokenizer.ggml.tokens')
      ? [first]
      : [folder, folder.replace(/[^/]*\/$/, '')].flatMap((it) => NAMES.map((name) => it + name));
    const { path, origin } = paths.map((it) => files.get(it)).find(Boolean) ?? {};
    return origin && { path: path!, origin };
  }
  return runs.map((run) => {
    const own = run.checkpoints.map(nearest);
    const shared = own.find(Boolean);
    if (!shared) return run;
    const checkpoints = run.checkpoints.map((it, at) => ({ ...it, tokenizer: own[at] ?? shared }));
    return { ...run, checkpoints };
  });
}
