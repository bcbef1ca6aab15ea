import type { InputFile, UrlOrigin } from '../../model/origin';

export interface RemoteFile {
  /** The host, the folders and the name. */
  readonly place: readonly string[];
  readonly origin: UrlOrigin;
}

/** The files under the paths that they would have if their common folder were dropped. */
export function inputsOf(remote: readonly RemoteFile[]): InputFile[] {
  const files = [...new Map(remote.map((file) => [file.origin.url, file])).values()];
  const first = files[0]?.place ?? [];
  const isShared = (depth: number): boolean =>
    depth < first.length &&
    files.every(({ place }) => depth < place.length - 1 && place[depth] === first[depth]);
  let shared = 0;
  while (isShared(shared)) shared++;
  // A host is no folder, and the digits in its name could be taken for a step.
  const start = files.length === 1 ? shared : Math.max(shared - 1, 1);
  const taken = new Set<string>();
  return files.map(({ place, origin }) => {
    let path = place.slice(start).join('/');
    while (taken.has(path)) path = `other/${path}`;
    taken.add(path);
    return { path, origin };
  });
}
