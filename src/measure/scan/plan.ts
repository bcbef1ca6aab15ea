import type { Chain, Measurements } from '../../model/measurements';
import type { Tensor } from '../../model/tensor';
import { areTied, unknownStrands, type Strand } from './strands';

/** Looking at the clock costs more than planning one tensor. */
const TENSORS_PER_YIELD = 256;

/** Views of one buffer may all begin at one offset; only the latest few are tried for a tie. */
const TIES_TRIED = 8;

/**
 * The strands for all that is unknown, in the order of their bytes, so that neighbours share a read.
 * `yieldIfDue` is awaited often.
 */
export async function plan(
  chains: readonly Chain[],
  known: Measurements,
  refuse: (tensor: Tensor) => void,
  yieldIfDue: () => Promise<void>,
): Promise<Strand[]> {
  const origins = new Map<string | undefined, Map<number, Strand[]>>();
  function file(strand: Strand): void {
    const id = strand.place?.origin.id;
    const offset = strand.place?.offset ?? 0;
    if (!origins.has(id)) origins.set(id, new Map());
    const peers = origins.get(id)!.get(offset);
    const twin = peers?.slice(-TIES_TRIED).find((peer) => areTied(peer, strand));
    if (twin) twin.chains.push(strand.chains[0]);
    else if (peers) peers.push(strand);
    else origins.get(id)!.set(offset, [strand]);
  }

  let unbroken = 0;
  for (const chain of chains) {
    for (const strand of unknownStrands(chain, known, refuse)) file(strand);
    if ((unbroken += chain.length) < TENSORS_PER_YIELD) continue;
    unbroken = 0;
    await yieldIfDue();
  }
  const ordered: Strand[] = [];
  for (const byOffset of origins.values()) {
    await yieldIfDue();
    // A typed array sorts without calling back, which is many times faster.
    for (const offset of Float64Array.from(byOffset.keys()).sort()) {
      for (const strand of byOffset.get(offset)!) ordered.push(strand);
      if (ordered.length % TENSORS_PER_YIELD === 0) await yieldIfDue();
    }
  }
  return ordered;
}
