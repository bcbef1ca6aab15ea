// Shortens a long row of parts: into repeats, into blocks between narrow points, into sections.
import type { Nest, Part } from './nest';

/** A group with no more parts than this reads well as it is. */
const ROOMY = 40;
const MIN_BLOCK = 4;
const MAX_PERIOD = 8;
/** Fewer like parts side by side, such as q, k and v, read better one by one. */
const MIN_PARALLEL_REPEATS = 4;
const REPEATS_IN_A_STACK = 10;
const ACTIVATION = /relu|gelu|silu/i;

export class Arranger {
  /** `pivots` are places in the sequence whose blocks stay out of repeats, to be opened alone. */
  constructor(
    private readonly nest: Nest,
    private readonly pivots: readonly number[],
  ) {}

  arrange(row: readonly Part[]): readonly Part[] {
    const parts = this.repeats(row, false);
    if (parts.length <= ROOMY) return parts;
    return this.sections(this.chains(this.repeats(this.blocks(parts), true)));
  }

  /** Groups the parts, but for the graph's inputs and outputs at either end, if enough remain. */
  private block(parts: readonly Part[]): readonly Part[] {
    const first = parts.findIndex((part) => this.nest.operationOf(part)?.kind !== 'input');
    const last = parts.findLastIndex((part) => this.nest.operationOf(part)?.kind !== 'output');
    if (first < 0 || last + 1 - first < MIN_BLOCK) return parts;
    const block = this.nest.wrap(this.sections(parts.slice(first, last + 1)), 'block');
    return [...parts.slice(0, first), block, ...parts.slice(last + 1)];
  }

  /** A block ends at a part that no edge passes by, or at the activation after it. */
  private blocks(parts: readonly Part[]): readonly Part[] {
    const runs: Part[][] = [[]];
    let reach = 0;
    for (const [index, part] of parts.entries()) {
      const run = runs.at(-1)!;
      const isNarrow = reach < part.end;
      const next = parts[index + 1];
      const awaitsActivation =
        run.length >= MIN_BLOCK &&
        reach > run.at(-1)!.start &&
        ACTIVATION.test((next && this.nest.operationOf(next)?.op) ?? '');
      run.push(part);
      reach = Math.max(reach, this.nest.reach(part));
      if (isNarrow && !awaitsActivation) runs.push([]);
    }
    return runs.flatMap((run) => (run.length > 0.8 * parts.length ? run : this.block(run)));
  }

  /** Groups the plain nodes that are left between groups. */
  private chains(parts: readonly Part[]): readonly Part[] {
    if (!parts.some((part) => part.group)) return parts;
    const runs: Part[][] = [[]];
    for (const part of parts) {
      if (part.group) runs.push([part], []);
      else runs.at(-1)!.push(part);
    }
    return runs.flatMap((run) => this.block(run));
  }

  /** With `anyPattern`, runs of several parts and of plain nodes count too. */
  private repeats(parts: readonly Part[], anyPattern: boolean): readonly Part[] {
    const result: Part[] = [];
    for (let at = 0; at < parts.length;) {
      let best = { period: 1, times: 1 };
      const longest = anyPattern ? MAX_PERIOD : Number(parts[at]!.group !== undefined);
      for (let period = 1; period <= longest; period++) {
        let end = at + period;
        while (end < parts.length && parts[end]!.form === parts[end - period]!.form) end++;
        const times = Math.floor((end - at) / period);
        const covers = times * period > best.times * best.period;
        if (times > 1 && covers && this.isRepeat(parts.slice(at, at + period), times))
          best = { period, times };
      }
      const { period, times } = best;
      const members = Array.from({ length: times }, (_, turn) => {
        const unit = parts.slice(at + turn * period, at + (turn + 1) * period);
        return period === 1 ? unit[0]! : this.nest.wrap(unit, 'block');
      });
      for (const part of this.stacks(members)) result.push(part);
      at += period * times;
    }
    return result;
  }

  private isRepeat(unit: readonly Part[], times: number): boolean {
    if (!unit.some((part) => part.group)) return times >= MIN_PARALLEL_REPEATS;
    // Two stages that happen to begin alike read better as their own repeats.
    const hasRepeat = unit.some((part, at) => part.group && part.form === unit[at - 1]?.form);
    if (hasRepeat && times < MIN_PARALLEL_REPEATS) return false;
    const last = unit.at(-1)!;
    const reach = this.nest.reach(last);
    const feedsNext = reach >= last.end && reach < 2 * last.end - unit[0]!.start;
    return (
      times >= MIN_PARALLEL_REPEATS ||
      (feedsNext && (times > 2 || unit[0]!.end - unit[0]!.start > 3))
    );
  }

  private stacks(members: readonly Part[]): readonly Part[] {
    if (members.length === 1) return members;
    const runs: Part[][] = [[]];
    for (const part of members) {
      if (this.pivots.some((place) => place >= part.start && place < part.end))
        runs.push([part], []);
      else runs.at(-1)!.push(part);
    }
    const stack = (run: readonly Part[], each: number): Part => {
      const times = Math.round((run.at(-1)!.end - run[0]!.start) / each);
      return run.length === 1 ? run[0]! : this.nest.wrap(run, 'repeat', '', times);
    };
    return runs.flatMap((run) => {
      if (run.length === 0) return [];
      const each = run[0]!.end - run[0]!.start;
      let row = run;
      while (row.length > ROOMY) {
        const whole = row;
        row = Array.from({ length: Math.ceil(whole.length / REPEATS_IN_A_STACK) }, (_, index) =>
          stack(whole.slice(index * REPEATS_IN_A_STACK, (index + 1) * REPEATS_IN_A_STACK), each),
        );
      }
      return stack(row, each);
    });
  }

  /** Cuts where the fewest values pass, again and again until the row is short. */
  private sections(row: readonly Part[]): readonly Part[] {
    let parts = row;
    while (parts.length > ROOMY) {
      const reaches = parts.map((part) => this.nest.reach(part));
      const size = Math.min(ROOMY, Math.ceil(1.5 * Math.sqrt(parts.length)) + 8);
      const sections: Part[] = [];
      for (let at = 0; at < parts.length;) {
        let cut = Math.min(at + size, parts.length);
        let fewest = Infinity;
        for (let end = cut; end < parts.length && end > at + size / 2; end--) {
          const passing = reaches
            .slice(at, end)
            .filter((reach) => reach >= parts[end]!.start).length;
          if (passing < fewest) [cut, fewest] = [end, passing];
        }
        sections.push(
          cut - at === 1 ? parts[at]! : this.nest.wrap(parts.slice(at, cut), 'section'),
        );
        at = cut;
      }
      parts = sections;
    }
    return parts;
  }
}
