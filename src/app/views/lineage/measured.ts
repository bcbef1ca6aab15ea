// What the open values say of a recorded delta.
import { useEffect, useMemo } from 'react';
import { changeOf, type Change } from '../../../compare/change';
import { hasValues, sameShape } from '../../../model/tensor';
import type { Track } from '../../../model/track';
import { reportFailure } from '../../state/opening';
import { backend, useSnapshot } from '../../state/session';
import type { Version } from './versions';

type Pair = Track['tensors'];

/** A record says `w2` for what its checkpoint holds as `tensor_data/w2`. */
export const recordedName = (name: string, known: ReadonlySet<string>): string => {
  const short = name.slice(name.indexOf('/') + 1);
  return !known.has(name) && known.has(short) ? short : name;
};

/** By version, each tensor's change since the version that its first recorded delta starts from. */
export function useMeasuredChanges(
  shown: readonly Version[],
  versions: ReadonlyMap<string, Version>,
): Map<Version, Change[]> {
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const measurements = useSnapshot((snapshot) => snapshot.measurements);
  const pairs = useMemo(() => {
    const found = new Map<Version, Pair[]>();
    for (const version of shown) {
      const ends = [versions.get(String(version.arrivals[0]?.fromVersion))?.values, version.values];
      for (const [{ checkpoints }, own] of tracks) {
        const places = ends.map((end) => (end ? checkpoints.indexOf(end) : -1));
        if (!places.includes(-1))
          found.set(
            version,
            own.map(({ tensors }) => places.map((place) => tensors[place])),
          );
      }
    }
    return found;
  }, [shown, versions, tracks]);

  const complete = useSnapshot((snapshot) => snapshot.complete);
  useEffect(() => {
    // The scan compares neighbours, and a delta may reach further back.
    if (!complete) return undefined;
    const controller = new AbortController();
    const chains = [...pairs.values()]
      .flat()
      .flatMap(([a, b]) =>
        a && b && hasValues(a) && hasValues(b) && sameShape(a.shape, b.shape) ? [[a, b]] : [],
      );
    backend.measure(chains, controller.signal).catch(reportFailure);
    return () => controller.abort();
  }, [pairs, complete]);

  return useMemo(
    () =>
      new Map(
        [...pairs].map(([version, own]) => [
          version,
          own.flatMap(([before, after]) => changeOf(before, after, measurements) ?? []),
        ]),
      ),
    [pairs, measurements],
  );
}
