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
/** These drop values on purpose. Any other that loses a NaN hides a fault. */
const CLEANING_OP =
  /^nan|where|masked_|index|[gs]etitem|gather|select|slice|narrow|clamp|clip|compress|^f(min|max)$|^hook$|^(relu6?|threshold|hardtanh)_backward$/i;
/** An overflow that ends in these has turned a whole row into zeros. */
const NORMALISING_OP = /^r?sqrt|norm/i;
const isReal = (dtype = ''): boolean => /^(b?f|c)\d/.test(dtype);

export const gravityOf = (fate: Fate | undefined): number =>
  fate === 'harms' ? 2 : Number(fate === 'stays');

/** By node, for the spots that are no masks. */
export function fatesOf(
  checkpoint: Checkpoint,
  graph: Graph,
  spots: ReadonlyMap<number, Spot>,
  overflows: ReadonlyMap<number, number>,
  { isFaulty, isKnown }: Record<'isFaulty' | 'isKnown', (name: string) => boolean>,
): Map<number, Fate> {
  const { incoming, outgoing, from, to } = topologyOf(graph);
  const fates = new Map<number, Fate>();

  /** The scaler skips the step, unless its check was passed by. */
  function fateOfOverflow({ node }: Spot, check: number): Fate {
    const { op, scope } = graph.nodes[node]!;
    const updatesWeight =
      /^optimizer(_\d+)?$/.test(scope[0] ?? '') ||
      (op.endsWith('_') &&
        edgesAt(incoming, node).some((edge) => graph.nodes[from[edge]!]!.kind === 'weight'));
    const goesOn = edgesAt(outgoing, node).some((edge) => {
      const { kind, op: next } = graph.nodes[to[edge]!]!;
      const isPassedOn = overflows.has(to[edge]!) && fates.get(to[edge]!) === 'harms';
      return isPassedOn || kind === 'output' || next === 'backward';
    });
    return updatesWeight || goesOn ? 'harms' : check;
  }

  function fateAt(reader: number, spot: Spot): Fate | undefined {
    const { kind, op, results } = graph.nodes[reader]!;
    const state = checkpoint.execution?.states[reader] ?? 'completed';
    // A recording's `backward` reads the loss.
    if (kind === 'output' || op === 'backward' || state !== 'completed') return 'harms';
    if (results.length === 0 || !results.every(isKnown)) return 'harms';
    if (spots.get(reader)?.mask === false) return fates.get(reader) ?? 'harms';
    const givesReals = results.some((name) => isReal(tensorNamed(checkpoint, name)?.dtype));
    if (!givesReals || GLANCING_OP.test(op)) return undefined;
    if (CLEANING_OP.test(op)) return reader;
    const normalises = [op, graph.nodes[spot.node]!.op].some((it) => NORMALISING_OP.test(it));
    const isBackward = op.endsWith('_backward');
    return spot.statistics.nan > 0 || (normalises && !isBackward) ? 'harms' : reader;
  }

  for (const spot of [...spots.values()].reverse()) {
    if (spot.mask) continue;
    const check = overflows.get(spot.node);
    if (check !== undefined || spot.leaks) {
      fates.set(spot.node, check === undefined ? 'harms' : fateOfOverflow(spot, check));
      continue;
    }
    const { kind, op, results } = graph.nodes[spot.node]!;
    const ends: Fate[] = [];
    if (kind === 'output' || op === 'grad') ends.push('harms');
    if (kind === 'weight') ends.push('stays');
    const unread = new Set(results.filter(isFaulty));
    for (const edge of edgesAt(outgoing, spot.node)) {
      const carried = carriedBy(graph, edge).filter(isFaulty);
      const fate = carried.length > 0 ? fateAt(to[edge]!, spot) : undefined;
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
