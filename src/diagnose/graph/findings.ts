import type { Checkpoint } from '../../model/checkpoint';
import type { Finding } from '../../model/finding';
import { errorLineOf, nodeLabel, type Execution, type Graph } from '../../model/graph';
import type { Measurements } from '../../model/measurements';
import { describeNonFinite, nonFiniteWord } from '../../model/wording';
import { healthOf, originKind, type Spot } from '../../graph/analysis/health';
import { whenMeasured } from '../../graph/analysis/memo';
import { awaitedBy } from '../../graph/analysis/resume';

function originFinding(graph: Graph, spot: Spot, stop: number | undefined): Finding | null {
  const kind = originKind(graph, spot);
  if (!kind) return null;
  const { node, statistics, suspect, inputs } = spot;
  const label = nodeLabel(graph, node);
  const holds = `its result holds ${describeNonFinite(statistics)}`;
  const isSure = spot.gap === null;
  const opening = `${nonFiniteWord(statistics)} ${isSure ? 'begins' : 'is first seen'} at ${label}`;
  let message = `${opening}: ${holds}, and `;
  if (spot.mask) message = `${opening}: ${holds}, as masks do.`;
  else if (stop !== undefined) message += `it stops at ${nodeLabel(graph, stop)}.`;
  else if (inputs[0]) message += `it reads ${describeNonFinite(inputs[0].statistics)} but no NaN.`;
  else if (isSure) message += 'all that it reads is finite.';
  else if (suspect === undefined) message += 'not all that it reads is stored.';
  else
    message += `may have come from ${nodeLabel(graph, suspect)} through results that are not stored.`;
  const severity =
    spot.mask || stop !== undefined ? 'note' : suspect === undefined ? 'error' : 'warning';
  return { kind, severity, node, tensor: spot.tensor.name, message };
}

function* stateFindings(graph: Graph, execution: Execution): Generator<Finding> {
  const { states, strangers, inferred } = execution;
  const contradicted = new Set(execution.contradicted);
  const inconsistent = { kind: 'inconsistent-state', severity: 'warning' } as const;
  for (let node = 0; node < states.length; node++) {
    if (states[node] === 'failed') {
      const cause = errorLineOf(graph.nodes[node]!);
      const message = `${nodeLabel(graph, node)} failed${cause ? `: ${cause}` : '.'}`;
      yield { kind: 'failed-node', severity: 'error', node, message };
    }
    if (contradicted.has(node)) {
      const message = `${nodeLabel(graph, node)} is listed as both completed and remaining.`;
      yield { ...inconsistent, node, message };
    } else if (states[node] === 'completed' && !inferred) {
      const awaited = awaitedBy(graph, execution, node);
      if (awaited === undefined) continue;
      const message = `${nodeLabel(graph, node)} is completed before ${nodeLabel(graph, awaited)}, which it depends on.`;
      yield { ...inconsistent, node, message };
    }
  }
  for (const name of strangers) {
    const message = `The execution state lists ${name}, which is not in the graph.`;
    yield { ...inconsistent, message };
  }
}

/** Origins in running order, then what the execution state shows. */
export const graphFindings = whenMeasured((checkpoint, measurements): Finding[] => {
  const { graph, execution, id } = checkpoint;
  if (!graph) return [];
  const { spots, stops } = healthOf(checkpoint, measurements);
  return [
    ...[...spots.values()].flatMap(
      (spot) => originFinding(graph, spot, stops.get(spot.tensor.name)) ?? [],
    ),
    ...(execution ? stateFindings(graph, execution) : []),
  ].map((finding) => ({ ...finding, checkpoint: id, tab: 'graph' }));
});

export const maskTensors = (
  checkpoint: Checkpoint,
  measurements: Measurements,
): ReadonlySet<string> => healthOf(checkpoint, measurements).masks;
