// What one checkpoint says of each node, summed up for each group.
import { sum } from 'd3';
import { healthOf, originKind, firstFault, type Health } from '../../../graph/analysis/health';
import { resumeOf, type Resume } from '../../../graph/analysis/resume';
import type { Tree } from '../../../graph/layout/tree';
import { tensorNamed, type Checkpoint } from '../../../model/checkpoint';
import type { NodeState } from '../../../model/graph';
import { isTrained } from '../../../model/classes';
import { statisticsOf, type Measurements } from '../../../model/measurements';
import { countOf, hasValues, type Tensor } from '../../../model/tensor';
import { formatCount, nonFiniteWord } from '../../../model/wording';
import { isDType } from '../../../model/dtypes';

export type Tone = 'good' | 'accent' | 'warning' | 'error' | 'nan' | 'muted';

export const STATES = ['completed', 'running', 'failed', 'remaining'] as const;

export const STATE_TONES: Record<NodeState, Tone> = {
  completed: 'good',
  running: 'accent',
  failed: 'error',
  remaining: 'muted',
};

export interface Tag {
  readonly text: string;
  readonly tone: Tone;
}

const add = (total: number, amount: number): number => total + amount;

export class Status {
  readonly health: Health;
  readonly resume: Resume | null;
  /** By item: how many of its nodes are in each state, and how many hold NaN or a faulty infinity. */
  readonly counts: Record<NodeState, Int32Array>;
  readonly nans: Int32Array;
  readonly infinities: Int32Array;
  /** In a model's graph: how many of its nodes lack their weights, or cannot read them. */
  readonly missing: Int32Array;
  readonly origins = new Map<number, Tag>();
  private parameters?: Float64Array;

  constructor(
    readonly checkpoint: Checkpoint,
    readonly measurements: Measurements,
    private readonly tree: Tree,
  ) {
    this.health = healthOf(checkpoint, measurements);
    this.resume = resumeOf(checkpoint, measurements);
    const blank = (): Int32Array => new Int32Array(tree.root + 1);
    this.counts = { completed: blank(), running: blank(), failed: blank(), remaining: blank() };
    checkpoint.execution?.states.forEach((state, node) => (this.counts[state][node] = 1));
    [this.nans, this.infinities, this.missing] = [blank(), blank(), blank()];
    if (checkpoint.graph!.derived)
      for (const node of checkpoint.graph!.nodes.keys()) this.examineWeights(node);
    const first = firstFault(this.health);
    for (const spot of this.health.spots.values()) {
      if (spot.mask) continue;
      const isNan = spot.statistics.nan > 0;
      (isNan ? this.nans : this.infinities)[spot.node] = 1;
      const isOrigin = originKind(checkpoint.graph!, spot) !== null && spot.suspect === undefined;
      if (!isOrigin && (spot !== first || this.health.pending)) continue;
      const verb = isOrigin && spot.gap === null ? 'begins here' : 'first seen here';
      const diesOut = this.health.stops.has(spot.tensor.name);
      const text = `${nonFiniteWord(spot.statistics)} ${diesOut ? 'that dies out' : verb}`;
      this.origins.set(spot.node, { text, tone: diesOut ? 'muted' : isNan ? 'nan' : 'warning' });
    }
    for (const amounts of [...Object.values(this.counts), this.nans, this.infinities, this.missing])
      tree.gather(amounts, add);
  }

  private examineWeights(node: number): void {
    const { weights = [] } = this.checkpoint.graph!.nodes[node]!;
    const own = this.weightsOf(node);
    const isLost =
      own.length < weights.length ||
      own.some(
        ({ values, dtype }) =>
          values.kind === 'unreadable' && (dtype === 'unknown' || isDType(dtype)),
      );
    this.missing[node] = Number(isLost);
    for (const weight of own) {
      const { nan = 0, posInf = 0, negInf = 0 } = statisticsOf(this.measurements, weight) ?? {};
      if (nan > 0) this.nans[node] = 1;
      else if (posInf + negInf > 0 && isTrained(weight)) this.infinities[node] = 1;
    }
  }

  weightsOf(node: number): Tensor[] {
    const { weights = [] } = this.checkpoint.graph!.nodes[node] ?? {};
    return weights.flatMap((name) => tensorNamed(this.checkpoint, name) ?? []);
  }

  parametersIn(item: number): number {
    this.parameters ??= this.tree.gather(
      new Float64Array(this.tree.root + 1).map((_, node) =>
        sum(this.weightsOf(node), (it) =>
          isTrained(it) && it.dtype !== 'unknown' ? countOf(it.shape) : 0,
        ),
      ),
      add,
    );
    return this.parameters[item]!;
  }

  /** What is wrong with the weights of a model's graph. It shows under every colouring. */
  faultOf(item: number): Tag | undefined {
    if (!this.checkpoint.graph!.derived) return undefined;
    const faults = [
      [this.nans, 'NaN', 'nan'],
      [this.missing, 'missing', 'error'],
      [this.infinities, 'Inf', 'warning'],
    ] as const;
    const [counts, word, tone] = faults.find(([each]) => each[item]! > 0) ?? [];
    if (!counts || !word || !tone) return undefined;
    const count = formatCount(counts[item]!);
    if (item < this.tree.nodeCount) return { text: word, tone };
    return { text: word === 'missing' ? `${count} missing` : `${word} in ${count}`, tone };
  }

  /** A group is failed or running if any node is, and completed only if all are. */
  stateOf(item: number): NodeState | undefined {
    if (item < this.tree.nodeCount) return this.checkpoint.execution?.states[item];
    const order = ['failed', 'running', 'remaining', 'completed'] as const;
    return order.find((state) => this.counts[state][item]! > 0);
  }

  /** The name of the result that stands for a node: a faulty one before the first. */
  mainResult(node: number): string | undefined {
    return (
      this.health.spots.get(node)?.tensor.name ?? this.checkpoint.graph?.nodes[node]?.results[0]
    );
  }

  pictured(node: number): Tensor | undefined {
    const { derived, nodes } = this.checkpoint.graph!;
    const name = derived ? nodes[node]?.weights?.[0] : this.mainResult(node);
    const tensor = name === undefined ? undefined : tensorNamed(this.checkpoint, name);
    return tensor && (hasValues(tensor) || tensor.portrait) ? tensor : undefined;
  }

  /** For a node, the weights at its side do not count. */
  holdsNan(item: number): boolean {
    if (item >= this.tree.nodeCount) return this.nans[item]! > 0;
    return (this.health.spots.get(item)?.statistics.nan ?? 0) > 0;
  }
}
