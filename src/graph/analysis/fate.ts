// What becomes of each non-finite value of a graph.
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import type { Graph } from '../../model/graph';
import { edgesAt } from './adjacency';
import type { Spot } from './spot';
import { carriedBy, topologyOf } from './topology';

/**
 * `harms`: it reaches the loss, a gradient, an output or a node that has not completed, or may.
 * `stays`: it is left in a weight, or in a result that nothing goes on from.
 * A number: it dies out on every path, on one of them at that node.
 */
export type Fate = 'harms' | 'stays' | number;

/** Their results are finite whatever they read, so they clean nothing. */
const GLANCING_OP = /is_?(nan|inf|finite)|_?like$|^new_/i;
/** These drop values on purpose. Any other that absorbs one, as `rsqrt` does an overflow, hides a fault. */
const CLEANING_OP =
  /^nan|where|masked_|index|[gs]etitem|gather|select|slice|narrow|clamp|clip|compress|^f(min|max)$/i;
const isReal = (dtype = ''): boolean => /^(b?f|c)\d/.test(dtype);

export const gravityOf = (fate: Fate | undefined): number =>
  fate === 'harms' ? 2 : Number(fate === 'stays');

/** By node, for the spots that are no masks. */
export function fatesOf(
  checkpoint: Checkpoint,
  graph: Graph,
  spots: ReadonlyMap<number, Spot>,
  isFaulty: (name: string) => boolean,
  isKnown: (name: string) => boolean,
): Map<number, Fate> {
  const { outgoing, to } = topologyOf(graph);
  const fates = new Map<number, Fate>();

  function fateAt(reader: number): Fate | undefined {
    const { kind, op, results } = graph.nodes[reader]!;
    const state = checkpoint.execution?.states[reader] ?? 'completed';
    // A recording's `backward` reads the loss.
    if (kind === 'output' || op === 'backward' || state !== 'completed') return 'harms';
    if (results.length === 0 || !results.every(isKnown)) return 'harms';
    if (spots.get(reader)?.mask === false) return fates.get(reader) ?? 'harms';
    const givesReals = results.some((name) => isReal(tensorNamed(checkpoint, name)?.dtype));
    if (!givesReals || GLANCING_OP.test(op)) return undefined;
    return CLEANING_OP.test(op) ? reader : 'harms';
  }

  for (const spot of [...spots.values()].reverse()) {
    if (spot.mask) continue;
    const { kind, op, results } = graph.nodes[spot.node]!;
    const ends: Fate[] = [];
    if (kind === 'output' || op === 'grad') ends.push('harms');
    if (kind === 'weight') ends.push('stays');
    const unread = new Set(results.filter(isFaulty));
    for (const edge of edgesAt(outgoing, spot.node)) {
      const carried = carriedBy(graph, edge).filter(isFaulty);
      const fate = carried.length > 0 ? fateAt(to[edge]!) : undefined;
      if (fate === undefined) continue;
      ends.push(fate);
      for (const name of carried) unread.delete(name);
    }
    if (unread.size > 0) ends.push('stays');
    fates.set(
      spot.node,
      ends.reduce((worst, end) => (gravityOf(end) > gravityOf(worst) ? end : worst)),
    );
  }
  return fates;
}
