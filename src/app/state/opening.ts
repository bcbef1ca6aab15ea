import { blobOrigin } from '../../bytes/blob';
import { toScopeError } from '../../model/errors';
import type { InputFile } from '../../model/origin';
import { mark } from './marks';
import { notify } from './notices';
import { useViewState } from './params';
import { session } from './session';

let isExampleOpen = false;

export const reportFailure = (error: unknown): void => notify('error', toScopeError(error).message);

/** Adds files to what is open. Whatever opens next takes the place of an example. */
export async function openInputs(
  files: readonly InputFile[],
  { example = false } = {},
): Promise<void> {
  mark('opened');
  const before = session.snapshot.inputs;
  // With nothing open, the view is a link's, which waits for its files.
  if (before.length > 0) useViewState.setState({ steered: false });
  await session.open(files, { replace: isExampleOpen }).catch(reportFailure);
  const startsAfresh = before.length === 0 || isExampleOpen;
  if (startsAfresh && session.snapshot.inputs !== before) isExampleOpen = example;
}

export interface LocalFile {
  readonly path: string;
  readonly file: File;
}

export const openLocalFiles = (files: readonly LocalFile[]): Promise<void> =>
  openInputs(files.map(({ path, file }) => ({ path, origin: blobOrigin(file) })));

export function closeFiles(paths: readonly string[]): void {
  session.close(paths).catch(reportFailure);
}

export function closeAll(): void {
  session.closeAll().catch(reportFailure);
}
