import type { Reading } from '../measure/scan/batch';
import { batchesOf, type ScheduledPart } from '../measure/scan/batches';
import { plan } from '../measure/scan/plan';
import { TOO_MANY_REPEATS, type ScanTask } from '../measure/scan/tasks';
import { isLongScan, triage } from '../measure/scan/triage';
import type { Run } from '../model/checkpoint';
import { crcKindOf, type CrcKind } from '../model/checksums';
import { isCancelled, toScopeError } from '../model/errors';
import type { MeasurementStore } from '../model/measurement-store';
import type { Chain } from '../model/measurements';
import { hasValues } from '../model/tensor';
import { yielder } from './yielder';
import { unpackReadings, type PackedReadings } from './packing/readings';
import type { Lane, Pool } from './pool';
import type { Progress } from './snapshot';
import { rootOf } from '../bytes/joined';
import { unverified, verifyAll } from './verifier';

const PLANNING_MS = 10;
/** The checkpoint between two sections is read twice. */
const SECTION_INTERVALS = 64;

interface Pass {
  readonly lane: Lane;
  readonly signal?: AbortSignal;
  readonly progress: { doneBytes: number; totalBytes: number };
}

/** A batch visits every file of its chains, so with long ones each visit would read next to nothing. */
function sectionsOf(chain: Chain): Chain[] {
  if (chain.length <= SECTION_INTERVALS) return [chain];
  const count = Math.max(1, Math.ceil((chain.length - 1) / SECTION_INTERVALS));
  return Array.from({ length: count }, (_, at) =>
    chain.slice(at * SECTION_INTERVALS, (at + 1) * SECTION_INTERVALS + 1),
  );
}

function unlessCancelled(error: unknown): void {
  if (!isCancelled(error)) throw error;
}

export class Scanner {
  /** Null while no scan runs. */
  progress: Progress | null = null;
  /** The ids of the files whose CRCs are taken as they are read. */
  private crcs = new Map<string, CrcKind>();

  constructor(
    readonly pool: Pool,
    readonly store: MeasurementStore,
    readonly onChange: () => void = () => undefined,
  ) {}

  /**
   * Measures, in the background, what is not known yet, and tries again what has failed. Then it
   * verifies the runs' checksums. Resolves when done or aborted.
   */
  async scan(chains: readonly Chain[], runs: readonly Run[], signal: AbortSignal): Promise<void> {
    const pass: Pass = { lane: 'background', signal, progress: { doneBytes: 0, totalBytes: 0 } };
    this.progress = pass.progress;
    const { failures } = this.store.tables;
    if (failures.size > 0) {
      for (const tensor of chains.flat()) if (hasValues(tensor)) failures.delete(tensor.id);
    }
    await this.scanAll(chains, runs, pass).catch(unlessCancelled);
    if (this.progress === pass.progress) this.progress = null;
  }

  /** Measures what is not known yet, ahead of the background scan. Resolves when done or aborted. */
  async measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void> {
    const pass: Pass = { lane: 'view', signal, progress: { doneBytes: 0, totalBytes: 0 } };
    await this.measureAll(chains, pass).catch(unlessCancelled);
  }

  private async scanAll(chains: readonly Chain[], runs: readonly Run[], pass: Pass): Promise<void> {
    const checkpoints = runs.flatMap((run) => run.checkpoints);
    const [hashes, crcs] = [true, false].map((isHash) =>
      unverified(checkpoints, this.store.current)
        .map(([checksum]) => checksum)
        .filter(({ kind }) => (kind === 'sha256') === isHash),
    );
    this.crcs = new Map(crcs!.map((sum) => [rootOf(sum.origin).id, crcKindOf(sum)]));
    for (const { origin } of hashes!) pass.progress.totalBytes += origin.size;
    const tasks = await this.plan(chains, pass);
    for (const run of isLongScan(tasks) ? runs : []) {
      for (const tensors of triage(run, chains, this.store.current)) {
        await this.measureAll(
          tensors.map((tensor) => [tensor]),
          pass,
        );
      }
    }
    await this.work(tasks, pass);
    await verifyAll(checkpoints, this.pool, this.store, pass.signal, (bytes) => {
      pass.progress.doneBytes = Math.min(pass.progress.doneBytes + bytes, pass.progress.totalBytes);
      this.onChange();
    });
  }

  private async measureAll(chains: readonly Chain[], pass: Pass): Promise<void> {
    await this.work(await this.plan(chains, pass), pass);
  }

  private async plan(chains: readonly Chain[], { signal, progress }: Pass): Promise<ScanTask[]> {
    const tasks = await plan(
      chains.flatMap(sectionsOf),
      this.store.current,
      (tensor) => {
        this.store.tables.failures.set(tensor.id, TOO_MANY_REPEATS);
        this.onChange();
      },
      yielder(PLANNING_MS, signal),
    );
    for (const { bytes } of tasks) progress.totalBytes += bytes;
    return tasks;
  }

  private async work(tasks: readonly ScanTask[], pass: Pass): Promise<void> {
    const { width } = this.pool;
    const batches = batchesOf(tasks, this.store.tables, width, this.crcs);
    const yieldIfDue = yielder(PLANNING_MS, pass.signal);
    const feed = async (): Promise<void> => {
      for (const batch of batches) {
        await this.runBatch(batch, pass);
        await yieldIfDue();
      }
    };
    await Promise.all(Array.from({ length: width }, feed));
  }

  private async runBatch(batch: readonly ScheduledPart[], pass: Pass): Promise<void> {
    const { lane, signal, progress } = pass;
    // A job that is run again, after its worker died, repeats readings. A part's come in order.
    const taken = batch.map(() => 0);
    const take = (readings: readonly Reading[]): void => {
      for (const reading of readings) {
        if (reading.input < taken[reading.part]!) continue;
        taken[reading.part] = reading.input + 1;
        const { results, order, part, bytes } = batch[reading.part]!;
        results.add(order, part.count, reading);
        progress.doneBytes += bytes / part.inputs.length;
      }
      this.onChange();
    };
    const parts = batch.map(({ part }) => part);
    try {
      const onUpdate = (packed: PackedReadings): void => take(unpackReadings(packed));
      onUpdate(await this.pool.run('scan.batch', parts, { lane, signal, onUpdate }));
    } catch (error) {
      if (isCancelled(error)) throw error;
      const failure = toScopeError(error).message;
      take(
        parts.flatMap(({ inputs }, part) => inputs.map((_, input) => ({ part, input, failure }))),
      );
    }
  }
}
