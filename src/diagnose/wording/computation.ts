import type { Checkpoint } from '../../model/checkpoint';
import type { Phrase, Sentence, Target } from '../../model/finding';
import { countStates, errorLineOf, nodeLabel, type Execution, type Graph } from '../../model/graph';
import type { Measurements } from '../../model/measurements';
import { formatCount, nonFiniteWord, plural } from '../../model/wording';
import { frontierOf } from '../../graph/analysis/frontier';
import { distancesFrom } from '../../graph/analysis/adjacency';
import {
  firstFault,
  healthOf,
  SOFTMAX_OP,
  type Health,
  type Spot,
} from '../../graph/analysis/health';
import { resumeOf, type Need, type Resume } from '../../graph/analysis/resume';
import { isGiven, topologyOf } from '../../graph/analysis/topology';

import type { Item, Words } from './words';

/** Puts what is known of one graph into sentences. */
class GraphWording {
  constructor(
    private readonly checkpoint: string,
    private readonly graph: Graph,
  ) {}

  target(node: number | undefined, tensor?: string): Target {
    return { checkpoint: this.checkpoint, node, tensor, evidence: 'computation' };
  }

  link(node: number, strong = false): Phrase {
    return { text: nodeLabel(this.graph, node), strong, target: this.target(node) };
  }

  value({ node, tensor }: Need): Phrase {
    if (node !== null) return this.link(node);
    const name = tensor ?? '';
    return {
      text: name,
      target: { checkpoint: this.checkpoint, tensor: name, evidence: 'values' },
    };
  }

  fault(spot: Spot, health: Health): Sentence {
    if (health.skipped.has(spot.node)) return this.overflow(health);
    const word = nonFiniteWord(spot.statistics);
    const isInherited = spot.inputs.some(({ statistics }) => statistics.nan > 0);
    let verb = spot.gap === null && !isInherited ? 'begins at' : 'is first seen at';
    if (isGiven(this.graph, spot.node))
      verb = `comes in with the ${this.graph.nodes[spot.node]!.kind}`;
    const stop = health.stops.get(spot.tensor.name);
    const strong = stop === undefined;
    return [
      { text: `${word} ${verb} `, strong },
      this.link(spot.node, strong),
      ...this.cause(spot, health),
      ...(strong ? [] : [{ text: ', and stops at ' }, this.link(stop)]),
      { text: spot.leaks ? ': it was meant as a mask, and reaches the loss.' : '.' },
    ];
  }

  private overflow({ skipped }: Health): Sentence {
    const nodes = [...skipped].sort((a, b) => a - b);
    const passes = new Set(
      nodes
        .filter((it) => this.graph.nodes[it]!.op === 'grad')
        .map((it) => this.graph.nodes[it]!.scope[0]),
    );
    const where = `Scaled gradients overflow in ${plural(Math.max(1, passes.size), 'backward pass', 'backward passes')}, first at `;
    return [
      { text: where },
      this.link(nodes[0]!),
      { text: '. A GradScaler skips such steps, which is routine.' },
    ];
  }

  private cause({ node, inputs, tensor, statistics }: Spot, { masks, spots }: Health): Sentence {
    const input = inputs.find((candidate) => !masks.has(candidate.tensor.name));
    if (!input) {
      const parameter = this.graph.nodes[node]!.attributes?.get('faulty_parameter');
      if (typeof parameter === 'string') return [{ text: `, in ${parameter}` }];
      if (inputs.length === 0) return [];
      const { op, attributes } = this.graph.nodes[node]!;
      const axis = Number(attributes?.get('dim') ?? attributes?.get('axis') ?? -1);
      const rows = statistics.nan / (tensor.shape.at(axis) ?? NaN);
      return /softmax/i.test(op) && Number.isInteger(rows)
        ? [{ text: `, where ${plural(rows, 'row is', 'rows are')} fully masked` }]
        : [{ text: SOFTMAX_OP.test(op) ? ', under a mask' : ", from a mask's −Inf" }];
    }
    // Follow an infinity back to where it began. Places fall on the way, so a cycle ends it.
    const { places } = topologyOf(this.graph);
    let source = input;
    while (source.node !== undefined) {
      const place = places[source.node]!;
      const earlier = spots
        .get(source.node)
        ?.inputs.find((it) => !masks.has(it.tensor.name) && (places[it.node ?? -1] ?? -1) < place);
      if (!earlier) break;
      source = earlier;
    }
    return [
      { text: `, from the ${nonFiniteWord(source.statistics)} of ` },
      this.value({ node: source.node ?? null, tensor: source.tensor.name }),
    ];
  }

  stop(origin: number, failed: number): Sentence {
    const distance = distancesFrom(topologyOf(this.graph), origin, 'downstream')[failed]!;
    if (distance === 0) return [{ text: ' The computation stopped there.' }];
    const later = { text: `${plural(distance, 'node')} later`, target: this.target(failed) };
    const where = distance > 0 ? [later] : [{ text: 'at ' }, this.link(failed)];
    return [{ text: ' The computation stopped ' }, ...where, { text: '.' }];
  }

  progress(execution: Execution): Sentence {
    const { completed } = countStates(execution);
    const total = execution.states.length;
    if (completed === total)
      return [{ text: `The computation finished: ${plural(total, 'node')} done.`, strong: true }];
    const running = execution.states.indexOf('running');
    return [
      { text: `${formatCount(completed)} of ${plural(total, 'node')} done.`, strong: true },
      ...(running < 0 ? [] : [{ text: ' It is at ' }, this.link(running), { text: '.' }]),
    ];
  }

  resuming(
    { status, ready, needed, rerun, blockers, nonFinite, misfit, start }: Resume,
    fault: Spot | undefined,
  ): Sentence[] {
    if (status === 'finished') return [];
    if (misfit !== null)
      return [[{ text: 'It cannot resume: that node would get the same inputs, and fail again.' }]];
    const spoilt = new Set(nonFinite);
    const blocker = blockers.find((need) => spoilt.has(need)) ?? blockers[0];
    if (blocker) {
      const why = spoilt.has(blocker) ? 'is not finite' : 'is not stored';
      const more = blockers.length > 1 ? `, and ${formatCount(blockers.length - 1)} more` : '';
      const opening = { text: 'It cannot resume from this file alone: it needs ' };
      return [[opening, this.value(blocker), { text: `, which ${why}${more}.` }]];
    }
    if (status === 'unknown')
      return [[{ text: 'What remained to run is not known, nor whether it can resume.' }]];
    const warning =
      fault && (rerun.includes(fault.node) || ready.includes(fault.node))
        ? `the values that gave the ${nonFiniteWord(fault.statistics)}: mend the cause first, and run from the node that you change.`
        : undefined;
    if (rerun.length === 0) {
      if (warning) return [[{ text: `Resuming would start from ${warning}` }]];
      const text = `It can resume: ${plural(ready.length, 'node is', 'nodes are')} ready, and the rest of the computation needs ${plural(needed.length, 'stored value')}.`;
      return [[{ text }]];
    }
    const again = `${plural(rerun.length, 'node')} again`;
    return [
      [
        { text: warning ? 'Resuming from ' : 'It can resume from ' },
        start === null ? { text: 'the start' } : this.link(start),
        { text: warning ? ` would run ${again} on ${warning}` : `, running ${again}.` },
      ],
    ];
  }
}

type Story = Pick<Words, 'lines' | 'target'>;

/** How far a computation got, and what went wrong in it. Null where its graph has nothing to tell. */
export function computationOf(
  checkpoint: Checkpoint,
  measurements: Measurements,
  contradiction?: Item,
): Story | null {
  const { graph, execution, id } = checkpoint;
  if (!graph) return null;
  const tell = new GraphWording(id, graph);
  const health = healthOf(checkpoint, measurements);
  const resume = resumeOf(checkpoint, measurements);
  const first = firstFault(health);
  const [fault, handled] =
    first && health.stops.has(first.tensor.name) ? [undefined, first] : [first];
  const aside = handled ? [tell.fault(handled, health)] : [];
  const failed = execution?.states.indexOf('failed') ?? -1;
  const story = (line: Sentence, target?: Target): Story => ({
    lines: [line, ...aside, ...(resume ? tell.resuming(resume, fault) : [])],
    target,
  });

  if (fault) {
    const line = [
      ...tell.fault(fault, health),
      ...(failed < 0 ? [] : tell.stop(fault.node, failed)),
    ];
    return story(line, tell.target(fault.node, fault.tensor.name));
  }
  const harmless = (line: Sentence): Story | undefined =>
    handled && story(line, tell.target(handled.node, handled.tensor.name));
  if (!execution) return harmless([{ text: 'Every NaN and Inf dies out.', strong: true }]) ?? null;
  if (failed >= 0) {
    const cause = errorLineOf(graph.nodes[failed]!);
    const line = [
      { text: 'The computation failed at ', strong: true },
      tell.link(failed, true),
      { text: cause ? `: ${cause}` : '.' },
    ];
    return story(line, tell.target(failed));
  }
  if (contradiction) {
    const target = tell.target(contradiction.node);
    const opening = { text: 'The execution state contradicts itself. ', strong: true };
    return story([opening, { text: contradiction.message, target }], target);
  }
  const progress = tell.progress(execution);
  return harmless(progress) ?? story(progress, tell.target(frontierOf(checkpoint, resume)));
}
