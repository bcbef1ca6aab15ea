// What the graphs of a run show: where NaN and Inf begin, what failed, and states that cannot be.
import { group } from 'd3';
import { healthOf, originKind } from '../../graph/analysis/health';
import { awaitedBy } from '../../graph/analysis/resume';
import type { Spot } from '../../graph/analysis/spot';
import type { Execution, Graph } from '../../model/graph';
import type { Detector, Subject } from '../detector';

export interface Origins<Kind extends 'non-finite-origin' | 'nan-origin'> {
  readonly kind: Kind;
  readonly index: number;
  /** A `mask` holds it by design, it is `stopped` on the way, or it may come from an earlier node. */
  readonly harm: 'mask' | 'stopped' | 'suspected' | 'certain';
  /** In running order. */
  readonly spots: readonly Spot[];
}

export interface FailedNodes {
  readonly kind: 'failed-node';
  readonly index: number;
  readonly nodes: readonly number[];
}

/** A node that is both completed and remaining, or completed before `awaited`; or an unknown name. */
export type Contradiction =
  | { readonly node: number; readonly awaited?: number }
  | { readonly stranger: string };

export interface InconsistentState {
  readonly kind: 'inconsistent-state';
  readonly index: number;
  readonly contradictions: readonly Contradiction[];
}

type ExecutionFact =
  | Origins<'non-finite-origin'>
  | Origins<'nan-origin'>
  | FailedNodes
  | InconsistentState;

function* contradictionsIn(graph: Graph, execution: Execution): Generator<Contradiction> {
  const { states, strangers, inferred } = execution;
  const contradicted = new Set(execution.contradicted);
  for (const [node, state] of states.entries()) {
    const awaited =
      state === 'completed' && !inferred ? awaitedBy(graph, execution, node) : undefined;
    if (contradicted.has(node)) yield { node };
    else if (awaited !== undefined) yield { node, awaited };
  }
  for (const stranger of strangers) yield { stranger };
}

/** An origin is told once, and what was harmless at first gives way to its harm. */
function originsOf({ run, study }: Subject): ExecutionFact[] {
  const origins = new Map<
    string,
    Pick<Origins<'non-finite-origin' | 'nan-origin'>, 'kind' | 'index' | 'harm'> & { spot: Spot }
  >();
  const isHarmless = (harm: string): boolean => harm === 'mask' || harm === 'stopped';
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    if (!checkpoint.graph) continue;
    const { spots, stops } = healthOf(checkpoint, study.measurements);
    for (const spot of spots.values()) {
      const kind = originKind(checkpoint.graph, spot);
      const certainty = spot.suspect === undefined ? 'certain' : 'suspected';
      const harm = spot.mask ? 'mask' : stops.has(spot.tensor.name) ? 'stopped' : certainty;
      const earlier = origins.get(`${kind} ${spot.node}`);
      if (kind && (!earlier || (isHarmless(earlier.harm) && !isHarmless(harm))))
        origins.set(`${kind} ${spot.node}`, { kind, index, harm, spot });
    }
  }
  return [
    ...group(origins.values(), ({ kind, index, harm }) => `${kind} ${index} ${harm}`).values(),
  ].map((found) => {
    const { kind, index, harm } = found[0]!;
    return { kind, index, harm, spots: found.map(({ spot }) => spot) };
  });
}

export const execution: Detector<ExecutionFact> = function* (subject) {
  yield* originsOf(subject);
  for (const [index, checkpoint] of subject.run.checkpoints.entries()) {
    if (!checkpoint.graph || !checkpoint.execution) continue;
    const nodes = checkpoint.execution.states.flatMap((state, node) =>
      state === 'failed' ? node : [],
    );
    if (nodes.length > 0) yield { kind: 'failed-node', index, nodes };
    const contradictions = [...contradictionsIn(checkpoint.graph, checkpoint.execution)];
    if (contradictions.length > 0) yield { kind: 'inconsistent-state', index, contradictions };
  }
};
