import { contentsOf, type OpenedFile } from '../../catalog/opened';
import type { Tensor } from '../../model/tensor';
import { packTensors, type PackedTensors } from './tensors';

export interface PackedFiles {
  /** Without their tensors. */
  readonly files: readonly OpenedFile[];
  /** One for each of their checkpoints, in order. */
  readonly lists: readonly PackedTensors[];
}

function withTensors(file: OpenedFile, next: (own: readonly Tensor[]) => Tensor[]): OpenedFile {
  const contents = contentsOf(file);
  if (!contents) return file;
  const checkpoints = contents.checkpoints.map((it) => ({ ...it, tensors: next(it.tensors) }));
  return { ...file, contents: { ...contents, checkpoints } } as OpenedFile;
}

export function packOpened(opened: readonly OpenedFile[]): PackedFiles {
  const lists: PackedTensors[] = [];
  const files = opened.map((file) =>
    withTensors(file, (own) => {
      lists.push(packTensors(own));
      return [];
    }),
  );
  return { files, lists };
}

export function unpackOpened(
  { files, lists }: PackedFiles,
  unpack: (list: PackedTensors) => Tensor[],
): OpenedFile[] {
  let taken = 0;
  return files.map((file) => withTensors(file, () => unpack(lists[taken++]!)));
}
