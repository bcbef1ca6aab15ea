import { isAtStep } from '../../compare/places';
import { healthOf, type Health } from '../../graph/analysis/health';
import type { Spot } from '../../graph/analysis/spot';
import { errorLineOf, nodeLabel, type Graph } from '../../model/graph';
import { describeNonFinite, nonFiniteWord, plural } from '../../model/wording';
import type { Subject } from '../detector';
import type { Contradiction } from '../detectors/execution';
import { computationOf } from './computation';
import { openingOf as incidentOpening } from './recorded-step';
import { placeLink, say } from './sentences';
import { markAt, type Item, type Wording, type Words } from './words';

/** Every fact of one graph tells its whole story, and the verdict says that once. */
export function storyAt(
  { run, study }: Subject,
  index: number,
  contradiction?: Item,
): Pick<Words, 'lines' | 'target'> {
  const checkpoint = run.checkpoints[index]!;
  const { lines = [], target } = computationOf(checkpoint, study.measurements, contradiction) ?? {};
  const [first, ...rest] = lines;
  if (first && checkpoint.incident)
    return { lines: [say`${incidentOpening(checkpoint, checkpoint.incident)} ${first}`], target };
  if (!first || run.checkpoints.length === 1) return { lines, target };
  return {
    lines: [
      say`${isAtStep(run, checkpoint) ? 'At' : 'In'} ${placeLink(run, index, target)}: ${first}`,
      ...rest,
    ],
    target,
  };
}

const openingOf = (graph: Graph, { statistics, gap, node }: Spot): string =>
  `${nonFiniteWord(statistics)} ${gap === null ? 'begins' : 'is first seen'} at ${nodeLabel(graph, node)}`;

function originMessage(graph: Graph, spot: Spot, { stops, skipped }: Health): string {
  const stop = stops.get(spot.tensor.name);
  const { statistics, suspect, inputs, gap } = spot;
  const holds = `${openingOf(graph, spot)}: its result holds ${describeNonFinite(statistics)}`;
  if (spot.mask) return `${holds}, as masks do.`;
  if (spot.leaks) return `${holds}, which was meant as a mask and reaches the loss.`;
  if (skipped.has(spot.node)) return `${holds}, and the GradScaler skips that step.`;
  if (stop !== undefined) return `${holds}, and it stops at ${nodeLabel(graph, stop)}.`;
  if (inputs[0])
    return `${holds}, and it reads ${describeNonFinite(inputs[0].statistics)} but no NaN.`;
  if (gap === null) return `${holds}, and all that it reads is finite.`;
  if (suspect === undefined) return `${holds}, and not all that it reads is stored.`;
  return `${holds}, and may have come from ${nodeLabel(graph, suspect)} through results that are not stored.`;
}

const andOthers = (first: string, all: readonly unknown[]): string =>
  all.length > 1 ? `${first}, and ${plural(all.length - 1, 'other node')}` : first;

export const origins: Wording<'non-finite-origin' | 'nan-origin'> = (
  { index, harm, spots },
  subject,
) => {
  const checkpoint = subject.run.checkpoints[index]!;
  const graph = checkpoint.graph!;
  const health = healthOf(checkpoint, subject.study.measurements);
  let title = andOthers(openingOf(graph, spots[0]!), spots);
  if (harm === 'mask')
    title = `${plural(spots.length, 'mask holds', 'masks hold')} ${spots.some((it) => it.statistics.posInf > 0) ? 'Inf' : '−Inf'}, as masks do`;
  if (harm === 'stopped') title = `NaN or Inf from ${plural(spots.length, 'node')} dies out`;
  if (spots.every(({ node }) => health.skipped.has(node)))
    title = 'Scaled gradients overflow, which is routine';
  const items = spots.map((spot): Item => ({
    node: spot.node,
    tensor: spot.tensor.name,
    evidence: 'computation',
    message: originMessage(graph, spot, health),
  }));
  return { ...storyAt(subject, index), title, items };
};

export const failedNode: Wording<'failed-node'> = ({ index, nodes }, subject) => {
  const graph = subject.run.checkpoints[index]!.graph!;
  const items = nodes.map((node): Item => {
    const cause = errorLineOf(graph.nodes[node]!);
    return {
      node,
      evidence: 'computation',
      message: `${nodeLabel(graph, node)} failed${cause ? `: ${cause}` : '.'}`,
    };
  });
  return {
    ...storyAt(subject, index),
    title: andOthers(`${nodeLabel(graph, nodes[0]!)} failed`, nodes),
    items,
    marks: markAt(index, 'failed', 'error'),
  };
};

function contradictionItem(graph: Graph, found: Contradiction): Item {
  if ('stranger' in found)
    return {
      evidence: 'computation',
      message: `The execution state lists ${found.stranger}, which is not in the graph.`,
    };
  const { node, awaited } = found;
  const fault =
    awaited === undefined
      ? 'listed as both completed and remaining'
      : `completed before ${nodeLabel(graph, awaited)}, which it depends on`;
  return { node, evidence: 'computation', message: `${nodeLabel(graph, node)} is ${fault}.` };
}

export const inconsistentState: Wording<'inconsistent-state'> = (
  { index, contradictions },
  subject,
) => {
  const items = contradictions.map((it) =>
    contradictionItem(subject.run.checkpoints[index]!.graph!, it),
  );
  return {
    ...storyAt(subject, index, items[0]),
    title: 'The execution state contradicts itself',
    items,
  };
};
