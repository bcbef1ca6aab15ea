import type { WritableTables } from '../../model/measurement-store';
import { pairKey } from '../../model/measurements';
import { countOf } from '../../model/tensor';
import type { Finished, PartStatistics, Reading } from './batch';
import { finishedDelta, finishedStatistics } from './finish';
import type { Movement } from './movement';
import { addRowSums, type RowSums } from './rows';
import type { ScanTask } from './tasks';

/** What has come in of one tensor. Parts are kept by their order, so every scan gives the same digits. */
interface Gathered {
  left: number;
  readonly statistics: (PartStatistics | undefined)[];
  readonly movements: (Movement | undefined)[];
  /** Null once a part has none. */
  rows?: RowSums | null;
}

/** Gathers the readings of a task's parts, and writes each tensor's results when all are in. */
export class TaskResults {
  private readonly inputs: (Gathered | null)[] = [];
  /** The rows of the tensor that was finished last, for the delta to the next. */
  private lastRows?: RowSums;
  private failed = 0;

  constructor(
    readonly task: ScanTask,
    private readonly known: WritableTables,
  ) {}

  get isHopeless(): boolean {
    return this.failed === this.task.sources.length;
  }

  /** Takes the reading of `count` values, which are the task's part number `order`. */
  add(order: number, count: number, reading: Reading): void {
    const { chains, sources } = this.task;
    const { input, failure, rows } = reading;
    if (this.inputs[input] === null) return;
    if (reading.finished) return this.write(input, reading.finished);
    if (failure !== undefined) {
      for (const chain of chains) this.known.failures.set(chain[input]!.id, failure);
      this.inputs[input] = null;
      this.failed++;
      return;
    }
    const left = countOf(sources[0]!.shape);
    const gathered = (this.inputs[input] ??= { left, statistics: [], movements: [] });
    gathered.statistics[order] = reading.statistics;
    gathered.movements[order] = reading.movement;
    gathered.rows =
      rows && gathered.rows !== null
        ? addRowSums(gathered.rows, rows, chains[0][0]!.shape[0]!)
        : null;
    if ((gathered.left -= count) > 0) return;
    this.write(input, this.finish(input, gathered));
  }

  private finish(input: number, { statistics, movements, rows: sums }: Gathered): Finished {
    const { task, lastRows } = this;
    const rows = (this.lastRows = sums ?? undefined);
    const [chain] = task.chains;
    const dtypes = chain.slice(input - 1, input + 1).map(({ dtype }) => dtype);
    return {
      statistics: statistics.every((part) => part !== undefined)
        ? finishedStatistics(statistics, rows, task, chain[input]!.masked)
        : undefined,
      delta: movements.every((part) => part !== undefined)
        ? finishedDelta(movements, [lastRows, rows], task, dtypes)
        : undefined,
    };
  }

  private write(input: number, { statistics, delta }: Finished): void {
    this.inputs[input] = null;
    for (const chain of this.task.chains) {
      if (statistics) this.known.statistics.set(chain[input]!.id, statistics);
      if (delta) this.known.deltas.set(pairKey(chain[input - 1]!, chain[input]!), delta);
    }
  }
}
