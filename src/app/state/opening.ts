import { blobOrigin } from '../../bytes/blob';
import type { OpenOptions } from '../../engine/session';
import { isEmpty } from '../../engine/snapshot';
import { toScopeError } from '../../model/errors';
import type { InputFile } from '../../model/origin';
import { mark } from './marks';
import { notify } from './notices';
import { useViewState } from './params';
import { backend } from './session';
import { absolute, urlOf } from './sharing-address';

/** The paths under `public/examples`, listed by the build. */
declare const EXAMPLE_FILES: readonly string[];

export const reportFailure = (error: unknown): void => notify('error', toScopeError(error).message);

/** Told by what is open, so that it still holds after a reload. */
export function isExampleOpen(): boolean {
  const examples = new Set(EXAMPLE_FILES.map((path) => absolute(`examples/${path}`)));
  const { inputs } = backend.snapshot;
  return inputs.length > 0 && inputs.every((file) => examples.has(urlOf(file) ?? ''));
}

/** Adds files to what is open. Whatever opens next takes the place of an example. */
export async function openInputs(
  files: readonly InputFile[],
  options: OpenOptions = {},
): Promise<void> {
  mark('opened');
  // With nothing open, the view is a link's, which waits for its files.
  const { steered } = useViewState.getState();
  if (!isEmpty(backend.snapshot)) useViewState.setState({ steered: false });
  const replace = options.replace || isExampleOpen();
  await backend.open(files, { ...options, replace }).catch((error: unknown) => {
    useViewState.setState({ steered });
    reportFailure(error);
  });
}

export interface LocalFile {
  readonly path: string;
  readonly file: File;
}

export const openLocalFiles = (files: readonly LocalFile[], options?: OpenOptions): Promise<void> =>
  openInputs(
    files.map(({ path, file }) => ({ path, origin: blobOrigin(file) })),
    options,
  );

export function closeFiles(paths: readonly string[], batch?: string): void {
  backend.close(paths, batch).catch(reportFailure);
}

export function closeCheckpoint(id: string): void {
  backend.closeCheckpoint(id).catch(reportFailure);
}

export function closeAll(): void {
  backend.closeAll().catch(reportFailure);
}
