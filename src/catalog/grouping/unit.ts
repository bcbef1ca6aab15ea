import type { Checkpoint } from '../../model/checkpoint';
import type { OpenedCheckpoint, OpenedFile } from '../opened';
import { folderOf, nameOf, stemOf } from '../../formats/paths';

/** What will be a checkpoint, or part of one: a file's record, or several that are already joined. */
export interface Unit {
  /** Of its file, of the file that its shards stand for, or of its own folder. */
  readonly path: string;
  readonly files: readonly OpenedFile[];
  readonly format: string;
  readonly draft: OpenedCheckpoint;
  /** Its number, in a file that holds several. Such a record joins no other file. */
  readonly record?: number;
  readonly isFolder?: boolean;
}

export interface Placed extends Unit {
  readonly checkpoint: Omit<Checkpoint, 'id' | 'label'> & { readonly label?: string };
}

/** The name of its folder or the stem of its file. */
export const ownNameOf = ({ path, isFolder }: Unit): string =>
  isFolder ? nameOf(path) : stemOf(path);

/** The folder that its files lie in. */
export const homeOf = ({ path, isFolder }: Unit): string => (isFolder ? path : folderOf(path));
