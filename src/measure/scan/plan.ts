import type { Chain, Measurements } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import { startOf } from './contiguous';
import { areTied, unknownTasks, type ScanTask } from './tasks';

/** Looking at the clock costs more than planning one tensor. */
const TENSORS_PER_YIELD = 256;

/** Views of one buffer may all begin at one offset; only the latest few are tried for a tie. */
const TIES_TRIED = 8;

/**
 * The tasks for all that is unknown, in the order of their bytes, so that neighbours share a read.
 * `yieldIfDue` is awaited often.
 */
export async function plan(
  chains: readonly Chain[],
  known: Measurements,
  refuse: (tensor: Tensor) => void,
  yieldIfDue: () => Promise<void>,
): Promise<ScanTask[]> {
  const origins = new Map<string | undefined, Map<number, ScanTask[]>>();
  function file(task: ScanTask): void {
    const start = task.place ?? startOf(task.sources.at(-1)!);
    const [id, offset] = [start?.origin.id, start?.offset ?? 0];
    if (!origins.has(id)) origins.set(id, new Map());
    const peers = origins.get(id)!.get(offset);
    const twin = peers?.slice(-TIES_TRIED).find((peer) => areTied(peer, task));
    if (twin) twin.chains.push(task.chains[0]);
    else if (peers) peers.push(task);
    else origins.get(id)!.set(offset, [task]);
  }

  let unbroken = 0;
  for (const chain of chains) {
    for (const task of unknownTasks(chain, known, refuse)) file(task);
    if ((unbroken += chain.length) < TENSORS_PER_YIELD) continue;
    unbroken = 0;
    await yieldIfDue();
  }
  const ordered: ScanTask[] = [];
  for (const byOffset of origins.values()) {
    await yieldIfDue();
    // A typed array sorts without calling back, which is many times faster.
    for (const offset of Float64Array.from(byOffset.keys()).sort()) {
      for (const task of byOffset.get(offset)!) ordered.push(task);
      if (ordered.length % TENSORS_PER_YIELD === 0) await yieldIfDue();
    }
  }
  return ordered;
}
