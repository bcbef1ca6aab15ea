export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** `config.json` from `run/config.JSON.gz`. */
export const plainNameOf = (path: string): string =>
  nameOf(path)
    .replace(/\.(gz|zst)$/i, '')
    .replace(/\.\w+$/, (extension) => extension.toLowerCase());

export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf('/'), 0));

/** A folder and all those above it, up to ''. */
export function lineageOf(folder: string): string[] {
  const lineage = [folder];
  for (let above = folder; above !== '';) lineage.push((above = folderOf(above)));
  return lineage;
}

/** `model` from `run/model.pth.tar.gz`. A dot within a name, as in `loss=0.25`, begins no extension. */
export function stemOf(path: string): string {
  const name = nameOf(path);
  return (
    name.replace(/(\.pth?(?=\.tar)|\.ckpt(?=\.tar))?\.[a-z][a-z0-9]{0,10}?(\.gz|\.zst)?$/i, '') ||
    name
  );
}

/** The path of a file that `from` names. It is only ever looked up among the open files. */
export function resolvePath(from: string, relative: string): string {
  const parts = from.split('/').slice(0, -1);
  for (const part of relative.split(/[\\/]/)) {
    if (part === '..' && parts.length > 0 && parts.at(-1) !== '..') parts.pop();
    else if (part !== '.') parts.push(part);
  }
  return parts.join('/');
}

export function groupBy<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
