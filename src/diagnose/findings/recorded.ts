// Deltas as a file records them, held against its entries and against what was measured.
import { checkpointsOf, type Catalog, type Checkpoint } from '../../model/checkpoint';
import type { Finding } from '../../model/finding';
import type { RecordedDelta } from '../../model/records';
import type { Study } from '../../model/study';
import { plural } from '../../model/wording';
import { historyOf } from '../../compare/history';
import { groupOf, say, strong, type Telling } from './telling';

/** The entries of checkpoint managers by their version, as text, which is exact at any size. */
export function entriesByVersion(catalog: Catalog): Map<string, Checkpoint> {
  const entries = checkpointsOf(catalog).filter(({ entry }) => entry);
  return new Map(entries.map((checkpoint) => [String(checkpoint.step), checkpoint]));
}

/** For each run, the checkpoint at which a recorded delta ends and the tensors that it leaves the same. */
function restingFinders(
  study: Study,
): ((delta: RecordedDelta, name: string) => Pick<Finding, 'checkpoint' | 'tensor'> | undefined)[] {
  return study.catalog.runs.map((run) => {
    const places = new Map(
      run.checkpoints.flatMap(({ step, tensors }, index) =>
        tensors.length > 0 ? [[String(step), index] as const] : [],
      ),
    );
    const { tracks } = historyOf(study, run);
    // A record says `w2` for what its checkpoint holds as `tensor_data/w2`.
    const named = new Map([
      ...tracks.map(
        (history) =>
          [history.track.name.slice(history.track.name.indexOf('/') + 1), history] as const,
      ),
      ...tracks.map((history) => [history.track.name, history] as const),
    ]);
    return ({ fromVersion, toVersion }, name) => {
      const [from, to] = [places.get(String(fromVersion)), places.get(String(toVersion))];
      const history = named.get(name);
      if (from === undefined || to === undefined || from >= to || !history) return undefined;
      const rests = history.deltas
        .slice(from + 1, to + 1)
        .every((delta) => delta?.changedElements === 0);
      return rests
        ? { checkpoint: run.checkpoints[to]!.id, tensor: history.track.tensors[to]!.name }
        : undefined;
    };
  });
}

export function tellMismatches(study: Study): Telling {
  const { recordedDeltas } = study.catalog;
  if (recordedDeltas.length === 0) return {};
  const entries = entriesByVersion(study.catalog);
  const finders = restingFinders(study);
  const findings = recordedDeltas.flatMap((delta) => {
    const { fromVersion, toVersion, changedTensors } = delta;
    const checkpoint = entries.get(String(toVersion));
    const listed = new Set(checkpoint?.entry?.tensorNames);
    return changedTensors.flatMap((name): Finding | [] => {
      const claim = `The recorded delta from version ${fromVersion} to ${toVersion} calls ${name} changed`;
      const mismatch = { kind: 'delta-mismatch', severity: 'warning', tab: 'lineage' } as const;
      const resting = finders.map((find) => find(delta, name)).find(Boolean);
      if (resting)
        return { ...mismatch, ...resting, message: `${claim}, but its values are identical.` };
      if (!checkpoint || listed.has(name)) return [];
      return {
        ...mismatch,
        checkpoint: checkpoint.id,
        tensor: name,
        message: `${claim}, but the entry for version ${toVersion} does not name it.`,
      };
    });
  });
  if (!findings[0]) return {};
  const { message, checkpoint, tab } = findings[0];
  const title = `${plural(findings.length, 'recorded change does', 'recorded changes do')} not hold`;
  return {
    groups: groupOf(title, findings),
    verdict: {
      severity: 'warning',
      lines: [say`${strong(title)}. ${message}`],
      target: { checkpoint, tab },
    },
  };
}
