// Deltas as a file records them, held against its entries and against what was measured.
import { ownPartOf } from '../../compare/versions';
import type { RecordedDelta } from '../../model/records';
import type { Detector, Subject } from '../detector';

export interface Mismatch {
  readonly delta: RecordedDelta;
  /** As the record has it. */
  readonly name: string;
  readonly index: number;
  readonly tensor: string;
  readonly sign: 'identical' | 'unlisted';
}

export interface DeltaMismatch {
  readonly kind: 'delta-mismatch';
  readonly index: number;
  readonly mismatches: readonly Mismatch[];
}

function* mismatchesOf({ study, run, history: { tracks } }: Subject): Generator<Mismatch> {
  const records = ownPartOf(study.catalog, run).recordedDeltas;
  if (records.length === 0) return;
  const placesWith = (test: (index: number) => boolean): Map<string, number> =>
    new Map(
      [...run.checkpoints.keys()]
        .filter(test)
        .map((index) => [String(run.checkpoints[index]!.step), index]),
    );
  const saves = placesWith((index) => run.checkpoints[index]!.tensors.length > 0);
  const entries = placesWith((index) => run.checkpoints[index]!.entry !== undefined);
  // A record says `w2` for what its checkpoint holds as `tensor_data/w2`.
  const named = new Map([
    ...tracks.map((it) => [it.track.name.slice(it.track.name.indexOf('/') + 1), it] as const),
    ...tracks.map((it) => [it.track.name, it] as const),
  ]);
  for (const delta of records) {
    const [from = NaN, to = NaN] = [delta.fromVersion, delta.toVersion].map((it) =>
      saves.get(String(it)),
    );
    const entry = entries.get(String(delta.toVersion));
    const listed = new Set(run.checkpoints[entry ?? -1]?.entry?.tensorNames);
    for (const name of delta.changedTensors) {
      const member = named.get(name);
      if (
        from < to &&
        member?.deltas.slice(from + 1, to + 1).every((it) => it?.changedElements === 0)
      )
        yield { delta, name, index: to, tensor: member.track.tensors[to]!.name, sign: 'identical' };
      else if (entry !== undefined && !listed.has(name))
        yield { delta, name, index: entry, tensor: name, sign: 'unlisted' };
    }
  }
}

export const deltaMismatch: Detector<DeltaMismatch> = function* (subject) {
  const mismatches = [...mismatchesOf(subject)];
  if (mismatches[0]) yield { kind: 'delta-mismatch', index: mismatches[0].index, mismatches };
};
