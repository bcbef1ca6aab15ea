// What the flight recorder caught, by itself and as a part of its run's verdict.
import type { Checkpoint, Run } from '../../model/checkpoint';
import type { Sentence, Target, Verdict } from '../../model/finding';
import { nodeLabel } from '../../model/graph';
import type { Incident } from '../../model/incident';
import { formatCount, formatValue } from '../../model/wording';
import { gravestFirst } from '../policy';
import { placeLink, say, strong } from './sentences';
import { markAt, type Wording } from './words';

type Told = Omit<Verdict, 'provisional'>;

function happening({ kind, loss, usualLoss }: Incident): string {
  if (kind === 'non-finite-gradient') return 'a gradient was not finite';
  if (kind === 'non-finite-loss') return `the loss was ${Number.isNaN(loss) ? 'NaN' : 'infinite'}`;
  return `the loss spiked from ${formatValue(usualLoss, 3)} to ${formatValue(loss, 3)}`;
}

/** `At step 37 the loss was NaN on rank 1.` */
export function openingOf({ id, step }: Checkpoint, incident: Incident): Sentence {
  const target: Target = { checkpoint: id, evidence: 'computation' };
  const place = { text: `step ${formatCount(step ?? 0)}`, target };
  const rank = incident.rank === null ? '' : ` on rank ${incident.rank}`;
  return strong(say`At ${place} ${happening(incident)}${rank}.`);
}

function explanation({ graph }: Checkpoint, incident: Incident, target: Target): Sentence {
  const { reproduced, rank, cause, node, growth } = incident;
  if (!reproduced) {
    const elsewhere = rank === null ? 'compiled code' : 'another rank, from compiled code';
    return say` It did not happen when the step was run again. It may come from ${elsewhere} or from what the loop did after the backward pass.`;
  }
  if (node === null || !graph) return [];
  const link = { text: nodeLabel(graph, node), target };
  if (cause === 'weights')
    return say` The batch before does as badly under these weights, so the last updates did it. Values are largest at ${link}.`;
  return say` The weights do well on the batch before, so this batch did it. It first stands out at ${link}, ${formatValue(growth, 2)} times as large.`;
}

export const recordedStep: Wording<'recorded-step'> = ({ index, incident }, { run }) => {
  const checkpoint = run.checkpoints[index]!;
  const node = incident.node ?? undefined;
  const tensor = checkpoint.graph?.nodes[node ?? -1]?.results[0];
  const target: Target = { checkpoint: checkpoint.id, node, tensor, evidence: 'computation' };
  return {
    lines: [say`${openingOf(checkpoint, incident)}${explanation(checkpoint, incident, target)}`],
    target,
    marks: markAt(index, incident.kind === 'loss-spike' ? 'spike' : 'recorded', 'plain'),
  };
};

/** A run's verdict with that of its gravest recorded step, which alone can name an operation. */
export function withRecordedSteps(
  run: Run,
  own: Told,
  steps: readonly { readonly run: Run; readonly verdict: Told }[],
): Told {
  const [gravest] = steps.toSorted((a, b) => gravestFirst(a.verdict, b.verdict));
  if (!gravest) return own;
  const { severity, lines, target } = gravest.verdict;
  const [first = [], ...rest] = own.lines;
  const leads = gravestFirst(gravest.verdict, own) <= 0;
  if (!leads) return { ...own, lines: [first, lines[0]!, ...rest] };
  if (own.severity === 'error' || own.severity === 'warning')
    return { ...own, severity, target, lines: [lines[0]!, unstressed(first), ...rest] };
  if (severity !== 'error' || run.checkpoints[0]!.incident)
    return { ...own, severity, target, lines: [lines[0]!, ...own.lines.map(unstressed)] };
  // No checkpoint was saved after the fault, so they do not show it.
  const last = run.checkpoints.findLastIndex(({ gone }) => !gone);
  const advice =
    last < 0
      ? []
      : say`${strong(say`Go back to ${placeLink(run, last)}`)}, in which no fault was found.`;
  return {
    ...own,
    severity,
    target,
    lastGood: run.checkpoints[last]?.id,
    lines: [lines[0]!, advice],
  };
}

const unstressed = (line: Sentence): Sentence => line.map((it) => ({ ...it, strong: false }));
