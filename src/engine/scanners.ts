import type { Run } from '../model/checkpoint';
import { MeasurementStore } from '../model/measurement-store';
import type { Chain } from '../model/measurements';
import type { FarScanner } from './far-scanner';
import type { Pool } from './pool';
import { Scanner } from './scanner';
import type { Progress } from './snapshot';

/** Has each chain measured where its bytes are. All results gather in `near`. */
export class Scanners {
  readonly near: Scanner;
  /** Set where the command serves the page. */
  far?: FarScanner;
  private farProgress: Progress | null = null;

  constructor(
    pool: Pool,
    private readonly onChange: () => void,
  ) {
    this.near = new Scanner(pool, new MeasurementStore(), onChange);
  }

  get progress(): Progress | null {
    return this.farProgress ?? this.near.progress;
  }

  /** In the background. Gives whether all was measured. */
  async scan(
    chains: readonly Chain[],
    runs: readonly Run[],
    signal: AbortSignal,
  ): Promise<boolean> {
    const [isFarDone] = await Promise.all([
      this.measureFar(chains, false, signal).finally(() => (this.farProgress = null)),
      this.near.scan(this.nearAmong(chains), runs, signal),
    ]);
    return isFarDone && !signal.aborted;
  }

  /** Ahead of the background scan. */
  async measure(chains: readonly Chain[], signal?: AbortSignal): Promise<void> {
    await Promise.all([
      this.measureFar(chains, true, signal),
      this.near.measure(this.nearAmong(chains), signal),
    ]);
  }

  private nearAmong(chains: readonly Chain[]): readonly Chain[] {
    return chains.filter((chain) => !this.far?.covers(chain));
  }

  private async measureFar(
    chains: readonly Chain[],
    urgent: boolean,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const { far, near } = this;
    if (!far) return true;
    return far.measure(
      chains.filter((chain) => far.covers(chain)),
      {
        urgent,
        signal,
        known: near.store.current,
        onResults: (found, progress) => {
          near.store.add(found);
          if (!urgent) this.farProgress = progress;
          this.onChange();
        },
      },
    );
  }
}
