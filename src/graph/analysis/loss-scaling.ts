// A GradScaler raises its scale until gradients overflow, and then skips that step. That is routine.
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import type { Graph } from '../../model/graph';
import { statisticsOf, type Measurements } from '../../model/measurements';
import { edgesAt } from './adjacency';
import type { Spot } from './spot';
import { carriedBy, topologyOf } from './topology';

const CHECK_OP = 'amp_foreach_non_finite_check_and_unscale_';
/** Under a smaller scale, a gradient that overflows float32 was absurd to begin with. */
const FLOAT32_OVERFLOW_SCALE = 2 ** 32;

/** The loss scale of each backward pass that had one, by the name of the pass. */
function scalesOf(
  checkpoint: Checkpoint,
  graph: Graph,
  measurements: Measurements,
): Map<string, number> {
  const { incoming, from } = topologyOf(graph);
  const valuesInto = (node: number): number[] =>
    Array.from(edgesAt(incoming, node), (edge) => {
      const tensor = tensorNamed(checkpoint, carriedBy(graph, edge)[0] ?? '');
      return tensor?.shape.length === 0 ? Number(statisticsOf(measurements, tensor)?.head[0]) : NaN;
    });
  const isChecked = graph.nodes.some(({ op }) => op === CHECK_OP);
  const scales = new Map<string, number>();
  graph.nodes.forEach(({ op, scope, recorded }, node) => {
    const root = recorded && op === 'backward' && from[edgesAt(incoming, node)[0] ?? -1];
    if (typeof root !== 'number' || graph.nodes[root]!.op !== 'mul') return;
    const [loss, scale] = valuesInto(root);
    // A recording's loss is the one before a GradScaler's product, and after any other.
    if (scale && (isChecked || loss === checkpoint.loss)) scales.set(scope[0] ?? '', scale);
  });
  return scales;
}

/** The spots that come only from such an overflow, each with the node at which it is dropped. */
export function overflowsOf(
  checkpoint: Checkpoint,
  graph: Graph,
  measurements: Measurements,
  spots: ReadonlyMap<number, Spot>,
): Map<number, number> {
  const overflows = new Map<number, number>();
  const scales = scalesOf(checkpoint, graph, measurements);
  if (scales.size === 0) return overflows;
  const passOf = (node: number): string => graph.nodes[node]!.scope[0] ?? '';
  const spoilt = new Set([...spots.keys()].map(passOf));
  const someStepWasTaken = [...scales.keys()].some((pass) => !spoilt.has(pass));

  let check: number | undefined;
  const nextChecks = graph.nodes
    .toReversed()
    .map(({ op }, back) => (check = op === CHECK_OP ? graph.nodes.length - 1 - back : check))
    .reverse();

  for (const { node, tensor, inputs } of spots.values()) {
    const causes = inputs.flatMap((it) => (spots.get(it.node ?? -1)?.mask ? [] : (it.node ?? -1)));
    if (causes.length > 0) {
      if (causes.every((it) => overflows.has(it))) overflows.set(node, overflows.get(causes[0]!)!);
      continue;
    }
    const scale = scales.get(passOf(node)) ?? 0;
    const mayOverflow = tensor.dtype === 'f16' || scale >= FLOAT32_OVERFLOW_SCALE;
    if (scale > 1 && (mayOverflow || someStepWasTaken))
      overflows.set(node, nextChecks[node] ?? node);
  }
  return overflows;
}
