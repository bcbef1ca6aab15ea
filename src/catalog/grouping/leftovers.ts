// The files that joined no checkpoint: refused, or passed over.
import { LINKS_HINT } from '../../formats/clutter';
import { folderOf, groupBy } from '../../formats/paths';
import type { Catalog, RefusedFile, SkippedFile } from '../../model/checkpoint';
import { isDetailMap } from '../../model/detail';
import { plural } from '../../model/wording';
import { settingsIn, type OpenedFile, type Refusal } from '../opened';

const LONE_LOG: Refusal = {
  kind: 'unavailable',
  message: 'It is a log, which is shown with its run. Open it together with a checkpoint.',
};

const MOST_REFUSED_CLUTTER = 20;

function hasAnyKey(file: OpenedFile, keys: readonly string[]): boolean {
  const settings = settingsIn(file);
  return isDetailMap(settings) && keys.some((key) => settings.has(key));
}

/** A model's config or a Trainer's state, which promise weights beside them. */
export const promisesWeights = (file: OpenedFile): boolean =>
  file.kind === 'state' || hasAnyKey(file, ['model_type', 'architectures', 'peft_type']);

/** An index that its layout did not take, as none of its shards came. */
export const isSpareIndex = (file: OpenedFile): boolean => hasAnyKey(file, ['weight_map']);

function refusalIn(file: OpenedFile): Refusal | undefined {
  if (file.kind === 'log') return LONE_LOG;
  return file.kind === 'refused' || file.kind === 'clutter' ? file.refusal : undefined;
}

function refusalsOf(files: readonly OpenedFile[]): RefusedFile[] {
  const groups = groupBy(files, (file) =>
    file.kind === 'refused' && file.isPiece
      ? `${folderOf(file.path)}\0${file.refusal.message}`
      : file,
  );
  return [...groups.values()].flatMap(([first, ...more]) => {
    const refusal = refusalIn(first!);
    if (!refusal) return [];
    const others =
      more.length > 0
        ? ` The same goes for ${plural(more.length, 'more file')} in its folder.`
        : '';
    return [{ file: first!.path, kind: refusal.kind, message: refusal.message + others }];
  });
}

function reasonToSkip(file: OpenedFile): string {
  if (file.kind === 'clutter') return file.what;
  if (file.kind === 'log') return 'A log that lies with no one run. Open it with only its own';
  if (isSpareIndex(file)) return 'An index whose shards are not open';
  return promisesWeights(file)
    ? `Settings of a model, with no weights in their folder. ${LINKS_HINT}`
    : 'Settings or data, not a checkpoint';
}

/** Where nothing opened and nothing else says why, the clutter is refused, so that a drop is never met with silence. */
export function sortLeftovers(
  files: readonly OpenedFile[],
  anyOpened: boolean,
): Pick<Catalog, 'errors' | 'skipped'> {
  let errors = refusalsOf(files.filter(({ kind }) => kind === 'refused'));
  let passed = files.filter(({ kind }) => kind !== 'refused' && kind !== 'part');
  if (!anyOpened && errors.length === 0) {
    const promise = passed.find(promisesWeights);
    const message = `It belongs beside a model’s weights, and none came with it. ${LINKS_HINT}`;
    errors = promise
      ? [{ file: promise.path, kind: 'unavailable', message }]
      : refusalsOf(passed).slice(0, MOST_REFUSED_CLUTTER);
    passed = passed.filter(({ path }) => !errors.some(({ file }) => file === path));
  }
  return {
    errors,
    skipped: passed.map((file): SkippedFile => ({ file: file.path, reason: reasonToSkip(file) })),
  };
}
