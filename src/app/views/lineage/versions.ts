import { group } from 'd3';
import { entriesByVersion } from '../../../compare/versions';
import { checkpointsOf, type Catalog, type Checkpoint } from '../../../model/checkpoint';
import type { Exact } from '../../../model/measurements';
import type { RecordedDelta, VersionEntry } from '../../../model/records';

export interface Version {
  /** Its number as text, which is exact at any size. */
  readonly id: string;
  readonly place: number;
  /** `evicted` has no entry in an open manager; with no manager open, all are `unknown`. */
  readonly kind: 'full' | 'delta' | 'evicted' | 'unknown';
  readonly entry?: VersionEntry;
  /** The one that holds its entry, or else its values. */
  readonly checkpoint?: Checkpoint;
  /** An open checkpoint with tensors, whose step is this version. */
  readonly values?: Checkpoint;
  readonly arrivals: readonly RecordedDelta[];
  /** The version that it is restored from. */
  readonly base?: string;
}

export function versionsOf(catalog: Catalog): Map<string, Version> {
  const entries = entriesByVersion(catalog);
  const withValues = checkpointsOf(catalog).filter(({ tensors }) => tensors.length > 0);
  const values = new Map(withValues.map((each) => [String(each.step), each]));
  const arrivals = group(catalog.recordedDeltas, ({ toVersion }) => String(toVersion));
  const numbers: Exact[] = [
    ...[...entries.values()].flatMap(({ step, entry }) =>
      [step ?? [], entry?.deltaFrom ?? []].flat(),
    ),
    ...catalog.recordedDeltas.flatMap(({ fromVersion, toVersion }) => [fromVersion, toVersion]),
  ];
  const ids = new Set(numbers.sort((a, b) => Number(a > b) - Number(a < b)).map(String));
  return new Map(
    [...ids].map((id, place): [string, Version] => {
      const entry = entries.get(id)?.entry;
      const own = arrivals.get(id) ?? [];
      const base = entry ? entry.deltaFrom : own[0]?.fromVersion;
      const kind = entry
        ? base === null
          ? 'full'
          : 'delta'
        : entries.size > 0
          ? 'evicted'
          : 'unknown';
      const checkpoint = entries.get(id) ?? values.get(id);
      return [
        id,
        {
          id,
          place,
          kind,
          entry,
          checkpoint,
          values: values.get(id),
          arrivals: own,
          base: base?.toString(),
        },
      ];
    }),
  );
}

export interface RestoreChain {
  /** From where restoring would begin, to the version that is wanted. */
  readonly versions: readonly Version[];
  /** `open` ends at a version that no open file describes. */
  readonly end: 'whole' | 'evicted' | 'circular' | 'open';
}

export function restoreChain(
  versions: ReadonlyMap<string, Version>,
  wanted: Version,
): RestoreChain {
  const chain = new Set<Version>();
  const ending = (end: RestoreChain['end']): RestoreChain => ({
    versions: [...chain].reverse(),
    end,
  });
  for (
    let version: Version | undefined = wanted;
    version;
    version = versions.get(version.base ?? '')
  ) {
    if (chain.has(version)) return ending('circular');
    chain.add(version);
    if (version.kind === 'full') return ending('whole');
    if (version.kind === 'evicted') return ending('evicted');
  }
  return ending('open');
}

/** Long numbers differ at their end. */
export const shortName = (id: string): string => (id.length > 8 ? `v…${id.slice(-5)}` : `v${id}`);
