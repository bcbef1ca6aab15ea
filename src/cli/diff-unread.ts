// What two checkpoints hold beside their tensors. It is not understood, so only its bytes are compared.
import { sourceOf } from '../bytes/sources';
import type { Checkpoint } from '../model/checkpoint';
import type { Origin } from '../model/origin';

export interface UnreadChange {
  readonly name: string;
  readonly what: string;
  readonly status: 'changed' | 'added' | 'removed' | 'unmeasured';
}

async function holdSameBytes(a: Origin, b: Origin): Promise<boolean> {
  if (a.size !== b.size) return false;
  let at = 0;
  for await (const chunk of sourceOf(a).stream(0, a.size)) {
    if (Buffer.compare(chunk, await sourceOf(b).read(at, chunk.length)) !== 0) return false;
    at += chunk.length;
  }
  return true;
}

export async function unreadChanges(from: Checkpoint, to: Checkpoint): Promise<UnreadChange[]> {
  const [before, after] = [from, to].map(
    ({ unread = [] }) => new Map(unread.map((it) => [it.name, it])),
  );
  const changes: UnreadChange[] = [];
  for (const [name, { what }] of new Map([...before!, ...after!])) {
    const [a, b] = [before!.get(name), after!.get(name)];
    if (!a || !b) changes.push({ name, what, status: a ? 'removed' : 'added' });
    else if (!a.origin || !b.origin) changes.push({ name, what, status: 'unmeasured' });
    else if (!(await holdSameBytes(a.origin, b.origin)))
      changes.push({ name, what, status: 'changed' });
  }
  return changes;
}

export const unreadLine = ({ name, what, status }: UnreadChange): string =>
  `${(status === 'unmeasured' ? 'unknown' : status).padEnd(8)}  ${name}  ${what}, not read as a tensor`;
