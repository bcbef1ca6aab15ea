// Runs inputs on a guarded thread, and starts another where one hangs or dies.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { FIXTURES } from '../support/fixtures';
import { bundle } from './bundle';
import { guarded } from './guard';

export interface Options {
  seed: number;
  /** The inputs with the indices from `from` up to `to` are run, or as many as fit before `untilMs`. */
  from: number;
  to: number;
  untilMs: number;
  parser?: string;
  /** One in this many of the inputs that open is scanned, reported on and drawn. */
  studyOneIn: number;
  saveTo?: string;
}

export interface Order extends Options {
  fixtures: string;
  /** The index of the input in hand, or -1. */
  current: Int32Array;
}

export type Tally = Record<string, Record<'inputs' | 'refused' | 'opened' | 'studied', number>>;

export interface Fault {
  index: number;
  source?: string;
  cause: string;
}

export interface Message {
  tally?: Tally;
  fault?: Fault;
  isLast?: boolean;
}

const CAPS = { heapMiB: 512, growthMiB: 1536, seconds: 10 };

/** `total` fills as the run goes. */
export async function fuzz(options: Options, onFault: (fault: Fault) => void, total: Tally = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'ckptscope-fuzz-'));
  function onMessage({ tally = {}, fault, isLast }: Message) {
    for (const [parser, counts] of Object.entries(tally)) {
      const sums = total[parser];
      for (const key of Object.keys(sums ?? {}) as (keyof typeof counts)[])
        counts[key] += sums![key];
      total[parser] = counts;
    }
    if (fault) onFault(fault);
    return isLast;
  }
  try {
    const script = await bundle(join(import.meta.dirname, 'worker.ts'), folder);
    for (let { from } = options; ;) {
      const current = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
      const step = () => Atomics.load(current, 0);
      const order: Order = { ...options, from, fixtures: FIXTURES, current };
      try {
        await guarded(script, order, { ...CAPS, step }, onMessage);
        return total;
      } catch (error) {
        if (step() < 0) throw error;
        onFault({ index: step(), cause: String(error) });
        from = step() + 1;
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
