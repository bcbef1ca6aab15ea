// The files that joined no checkpoint: refused, or passed over.
import type { Catalog, RefusedFile, SkippedFile } from '../../model/checkpoint';
import { isDetailMap } from '../../model/detail';
import { plural } from '../../model/wording';
import type { OpenedFile, Refusal } from '../opened';
import { folderOf, groupBy, lineageOf, nameOf } from '../../formats/paths';

export const LINKS_HINT =
  'A browser leaves symbolic links out of a folder, and a Hugging Face cache is made of them: pick the files themselves, or use the ckptscope command.';

const LONE_LOG: Refusal = {
  kind: 'unavailable',
  message: 'It is a log, which is shown with its run. Open it together with a checkpoint.',
};

const ORBAX_MARK = /^(_CHECKPOINT_METADATA|_METADATA|manifest\.ocdbt)$/;

/** Orbax's files have no names or content of their own to tell by, so their folder speaks for them. */
export function withOrbaxNamed(files: readonly OpenedFile[]): readonly OpenedFile[] {
  const marked = new Set(
    files.flatMap(({ path }) => {
      if (nameOf(path) === '.zarray') return [folderOf(folderOf(path))];
      return ORBAX_MARK.test(nameOf(path)) ? [folderOf(path)] : [];
    }),
  );
  if (marked.size === 0) return files;
  const rootOf = (folder: string): string | undefined =>
    lineageOf(folder).findLast((above) => marked.has(above));
  const message =
    'It is an Orbax checkpoint, which ckptscope does not read yet. Restore it, and save it with flax.serialization or as safetensors.';
  const groups = groupBy(files, ({ path, contents }) =>
    contents && !contents.generic && nameOf(path) !== 'checkpoint'
      ? undefined
      : rootOf(folderOf(path)),
  );
  return [...groups].flatMap(([root, group]) => {
    if (root === undefined || !group[0]) return group;
    const { input, bytes, key, path } = group[0];
    return {
      path: root || path,
      input,
      bytes,
      key,
      references: [],
      refusal: { kind: 'unsupported', message },
    };
  });
}

/** A model's config or a Trainer's state, which promise weights beside them. */
export function promisesWeights({ sidecar }: OpenedFile): boolean {
  const details = sidecar?.details;
  if (sidecar?.isTrainers) return true;
  return (
    isDetailMap(details) &&
    ['model_type', 'architectures', 'peft_type'].some((key) => details.has(key))
  );
}

function refusalsOf(files: readonly OpenedFile[]): RefusedFile[] {
  const groups = groupBy(files, (file) =>
    file.isPiece ? `${folderOf(file.path)}\0${file.refusal?.message}` : file,
  );
  return [...groups.values()].flatMap(([first, ...more]) => {
    if (!first?.refusal) return [];
    const { kind, message } = first.refusal;
    const others =
      more.length > 0
        ? ` The same goes for ${plural(more.length, 'more file')} in its folder.`
        : '';
    return [{ file: first.path, kind, message: message + others }];
  });
}

/** Where nothing opened and nothing else says why, the clutter is refused, so that a drop is never met with silence. */
export function sortLeftovers(
  files: readonly OpenedFile[],
  anyOpened: boolean,
): Pick<Catalog, 'errors' | 'skipped'> {
  let errors = refusalsOf(files.filter(({ clutter }) => !clutter));
  let passed = files.filter(({ clutter, refusal }) => clutter ?? !refusal);
  if (!anyOpened && errors.length === 0) {
    const promise = passed.find(promisesWeights);
    const message = `It belongs beside a model’s weights, and none came with it. ${LINKS_HINT}`;
    errors = promise
      ? [{ file: promise.path, kind: 'unavailable', message }]
      : refusalsOf(passed.map((file) => (file.log ? { ...file, refusal: LONE_LOG } : file))).slice(
          0,
          20,
        );
    passed = passed.filter(({ path }) => !errors.some(({ file }) => file === path));
  }
  const skipped = passed.map((file): SkippedFile => {
    if (file.clutter) return { file: file.path, reason: file.clutter };
    if (file.sidecar?.shards)
      return { file: file.path, reason: 'An index whose shards are not open' };
    if (file.log)
      return {
        file: file.path,
        reason: 'A log that lies with no one run. Open it with only its own',
      };
    if (promisesWeights(file))
      return {
        file: file.path,
        reason: `Settings of a model, with no weights in their folder. ${LINKS_HINT}`,
      };
    return { file: file.path, reason: 'Settings or data, not a checkpoint' };
  });
  return { errors, skipped };
}
