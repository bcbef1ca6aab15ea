// What one checkpoint says of each node, summed up for each group.
import { healthOf, originKind, firstFault, type Health } from '../../../graph/analysis/health';
import { resumeOf, type Resume } from '../../../graph/analysis/resume';
import type { Tree } from '../../../graph/layout/tree';
import { tensorNamed, type Checkpoint } from '../../../model/checkpoint';
import type { NodeState } from '../../../model/graph';
import type { Measurements } from '../../../model/measurements';
import { hasValues, type Tensor } from '../../../model/tensor';
import { nonFiniteWord } from '../../../model/wording';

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
  readonly origins = new Map<number, Tag>();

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
    [this.nans, this.infinities] = [blank(), blank()];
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
    for (const amounts of [...Object.values(this.counts), this.nans, this.infinities])
      tree.gather(amounts, add);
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
    const name = this.mainResult(node);
    const tensor = name === undefined ? undefined : tensorNamed(this.checkpoint, name);
    return tensor && (hasValues(tensor) || tensor.portrait) ? tensor : undefined;
  }

  /** For a node, the weights at its side do not count. */
  holdsNan(item: number): boolean {
    if (item >= this.tree.nodeCount) return this.nans[item]! > 0;
    return (this.health.spots.get(item)?.statistics.nan ?? 0) > 0;
  }
}
