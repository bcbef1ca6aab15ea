// With OCDBT each host writes into a folder of its own, so a chunk's path tells who wrote it.
import type { Rank } from '../../model/records';

const HOST = /(?:^|\/)(?:ocdbt\.|array_metadatas\/)process_(\d{1,6})(?:\/|$)/;

export function hostOf(path: string): number | undefined {
  const digits = HOST.exec(path)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Undefined for one host alone, or where the chunks lie in zarr folders, which do not tell. */
export function hostsOf(paths: readonly string[], lost: readonly string[]): Rank[] | undefined {
  const all = [...paths, ...lost];
  const numbers = [...new Set(all.flatMap((path) => hostOf(path) ?? []))].sort((a, b) => a - b);
  if (numbers.length < 2 || !all.some((path) => path.includes('ocdbt.process_'))) return undefined;
  const lacking = new Set(lost.map(hostOf));
  return numbers.map((rank) => ({
    rank,
    present: !lacking.has(rank),
    files: [`ocdbt.process_${rank}`],
  }));
}
