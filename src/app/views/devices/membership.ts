import type { Checkpoint } from '../../../model/checkpoint';
import type { Writers } from '../../../model/records';
import { naturalOrder } from '../../../model/wording';

/** A device in its rack and node, or a rank, which has neither. */
export interface Member {
  readonly name: string;
  readonly label: string;
  readonly rack?: string;
  readonly node?: string;
  readonly rank?: number;
  /** A rank whose files are not open. */
  readonly isMissing?: boolean;
}

export type Standing = 'present' | 'missing' | 'joined' | 'dropped' | 'absent';

/** One checkpoint's writers, against those of the last one before it that names any. */
export interface Roll {
  readonly checkpoint: Checkpoint;
  readonly members: ReadonlyMap<string, Member>;
  readonly joined: ReadonlySet<string>;
  readonly dropped: ReadonlySet<string>;
}

/** Orbax numbers its devices, and no file belongs to any of them. */
export const nounOf = (writers: Writers): 'rank' | 'device' =>
  writers.kind === 'ranks' &&
  writers.ranks.some(({ present, files }) => !present || files.length > 0)
    ? 'rank'
    : 'device';

function membersOf({ writers }: Checkpoint): Member[] {
  if (writers?.kind === 'ranks') {
    const noun = nounOf(writers);
    return writers.ranks.map(({ rank, present }) => ({
      name: `${noun} ${rank}`,
      label: String(rank),
      rank,
      isMissing: !present,
    }));
  }
  return (writers?.devices ?? []).map(({ rack, node, local }) => ({
    name: `rack ${rack}, node ${node}, device ${local}`,
    label: String(local),
    rack: String(rack),
    node: String(node),
  }));
}

export function rollsOf(checkpoints: readonly Checkpoint[]): Roll[] {
  const rolls: Roll[] = [];
  for (const checkpoint of checkpoints.filter(({ writers }) => writers)) {
    const members = new Map(membersOf(checkpoint).map((member) => [member.name, member]));
    const before = rolls.at(-1)?.members ?? members;
    const joined = new Set([...members.keys()].filter((name) => !before.has(name)));
    const dropped = new Set([...before.keys()].filter((name) => !members.has(name)));
    rolls.push({ checkpoint, members, joined, dropped });
  }
  return rolls;
}

/** All that ever took part, so that none changes its place while the timeline moves. */
export function everyoneIn(rolls: readonly Roll[]): Member[] {
  const everyone = new Map<string, Member>();
  for (const { members } of rolls) for (const [name, member] of members) everyone.set(name, member);
  return [...everyone.values()].sort((a, b) => naturalOrder(a.name, b.name));
}

export function standingOf({ members, joined, dropped }: Roll, name: string): Standing {
  const member = members.get(name);
  if (!member) return dropped.has(name) ? 'dropped' : 'absent';
  if (member.isMissing) return 'missing';
  return joined.has(name) ? 'joined' : 'present';
}
