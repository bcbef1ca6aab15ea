import { pairKey, type Delta, type Statistics } from '../../model/measurements';
import { countOf } from '../../model/tensor';
import type { PartStatistics, Reading } from './batch';
import { addMoments, noMoments, statisticsFrom } from './moments';
import { addMovement, deltaFrom, noMovement, type Movement } from './movement';
import { outliersFrom } from './outliers';
import { oddRowsFrom, stillRowsFrom } from './row-facts';
import { addRowSums, type RowSums } from './rows';
import { joinSamples, typicalOf } from './sample';
import type { ScanTask } from './tasks';
import { zeroRunsFrom } from './zero-runs';
import type { WritableTables } from '../../model/measurement-store';
import { joinedCrcs } from '../checksums/crc-log';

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
    this.inputs[input] = null;
    this.write(input, gathered);
  }

  private write(input: number, { statistics, movements, rows: sums }: Gathered): void {
    const { chains } = this.task;
    const rows = sums ?? undefined;
    if (statistics.every((part) => part !== undefined)) {
      const found = this.statisticsOf(statistics, rows, chains[0][input]!.masked);
      for (const chain of chains) this.known.statistics.set(chain[input]!.id, found);
    }
    if (movements.every((part) => part !== undefined)) {
      const delta = this.deltaOf(input, movements, rows);
      for (const chain of chains) {
        this.known.deltas.set(pairKey(chain[input - 1]!, chain[input]!), delta);
      }
    }
    this.lastRows = rows;
  }

  private statisticsOf(parts: readonly PartStatistics[], rows?: RowSums, masked = 0): Statistics {
    const { times, isMixed } = this.task;
    const moments = noMoments();
    for (const part of parts) addMoments(moments, part.moments, times);
    moments.nan -= masked;
    const sample = joinSamples(parts.map((part) => part.sample));
    const typical = typicalOf(sample);
    const peaks = parts.map((part) => part.peaks);
    const outliers = typical && outliersFrom(peaks, typical, times);
    const isStoredOrder = !isMixed && times === 1;
    const zeroRuns = isStoredOrder && zeroRunsFrom(parts.map((part) => part.zeros));
    const oddRows = rows && oddRowsFrom(rows);
    const crcs = parts[0]!.crcs && joinedCrcs(parts.flatMap((part) => part.crcs ?? []));
    return {
      ...statisticsFrom(moments, parts[0]!.head ?? []),
      sample,
      ...(typical && { typical }),
      ...(outliers && { outliers }),
      ...(zeroRuns && { zeroRuns }),
      ...(oddRows && { oddRows }),
      ...(crcs && { crcs }),
    };
  }

  private deltaOf(input: number, parts: readonly Movement[], rows?: RowSums): Delta {
    const { chains, times } = this.task;
    const movement = { ...noMovement(), isRounding: parts.every((part) => part.isRounding) };
    for (const part of parts) addMovement(movement, part, times);
    const delta = deltaFrom(movement);
    if (!rows?.steps || !this.lastRows) return delta;
    const dtypes = chains[0].slice(input - 1, input + 1).map(({ dtype }) => dtype);
    const stillRows = stillRowsFrom(this.lastRows.squares, rows.squares, rows.steps, dtypes);
    return stillRows === undefined ? delta : { ...delta, stillRows };
  }
}
