import { pairKey, type Delta, type Statistics } from '../../model/measurements';
import { countOf } from '../../model/tensor';
import type { Reading } from './batch';
import { addMoments, noMoments, statisticsFrom } from './moments';
import { addMovement, deltaFrom, noMovement } from './movement';
import type { Strand } from './strands';

/** `Measurements`, open for writing. */
export interface Ledger {
  readonly statistics: Map<string, Statistics>;
  readonly deltas: Map<string, Delta>;
  readonly failures: Map<string, string>;
}

/** Gathers the readings of a strand's parts, and writes each tensor's results when all are in. */
export class Tally {
  private readonly links: ({ left: number; readings: Reading[] } | null)[] = [];
  private failed = 0;

  constructor(
    readonly strand: Strand,
    private readonly ledger: Ledger,
  ) {}

  get isHopeless(): boolean {
    return this.failed === this.strand.sources.length;
  }

  /** Takes the reading of `count` values, which are the strand's part number `order`. */
  add(order: number, count: number, reading: Reading): void {
    const { link, failure } = reading;
    if (this.links[link] === null) return;
    if (failure !== undefined) {
      for (const chain of this.strand.chains) this.ledger.failures.set(chain[link]!.id, failure);
      this.links[link] = null;
      this.failed++;
      return;
    }
    const left = countOf(this.strand.sources[0]!.shape);
    const sum = (this.links[link] ??= { left, readings: [] });
    sum.readings[order] = reading;
    if ((sum.left -= count) > 0) return;
    this.links[link] = null;
    this.write(link, sum.readings);
  }

  /** Adds the parts in their order, not as they came, so that every scan gives the same digits. */
  private write(link: number, readings: readonly Reading[]): void {
    const { chains, times } = this.strand;
    if (readings.every((reading) => reading.moments)) {
      const moments = noMoments();
      for (const reading of readings) addMoments(moments, reading.moments!, times);
      const statistics = statisticsFrom(moments, readings[0]!.head ?? []);
      for (const chain of chains) this.ledger.statistics.set(chain[link]!.id, statistics);
    }
    if (readings.every((reading) => reading.movement)) {
      const movement = noMovement();
      for (const reading of readings) addMovement(movement, reading.movement!, times);
      const delta = deltaFrom(movement);
      for (const chain of chains) {
        this.ledger.deltas.set(pairKey(chain[link - 1]!, chain[link]!), delta);
      }
    }
  }
}
