// What the readers of logs share: points gathered into curves.
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Series, StepUnit } from '../../model/series';

export interface Curve extends Pick<Series, 'name' | 'unit' | 'steps' | 'values'> {
  /** It is a bare list, counted from 1 until its run shows what it counts. */
  readonly isUnnumbered?: boolean;
}

export interface Log {
  readonly source: Series['source'];
  readonly curves: readonly Curve[];
  /** In seconds, where the log says when it began. */
  readonly startTime?: number;
  /** What was left out, for people. A last record that is cut is no damage: it may be being written. */
  readonly damage?: string;
}

interface Points {
  readonly steps: ArrayLike<number>;
  readonly values: ArrayLike<number>;
}

function rises(steps: ArrayLike<number>): boolean {
  for (let at = 1; at < steps.length; at++) if (steps[at]! <= steps[at - 1]!) return false;
  return true;
}

/** Takes points in the order that they were logged. Of those at one step, the last stands. */
export function inStepOrder({ steps, values }: Points): Pick<Curve, 'steps' | 'values'> {
  if (rises(steps)) return { steps: new Float64Array(steps), values: new Float64Array(values) };
  const order = Array.from(steps, (_, at) => at)
    .sort((a, b) => steps[a]! - steps[b]!)
    .filter((at, place, all) => steps[at] !== steps[all[place + 1] ?? -1]);
  return {
    steps: Float64Array.from(order, (at) => steps[at]!),
    values: Float64Array.from(order, (at) => values[at]!),
  };
}

export class Curves {
  private readonly points = new Map<string, { steps: number[]; values: number[] }>();
  private count = 0;

  add(name: string, step: number, value: number): void {
    checkLimit('logPoints', ++this.count);
    let points = this.points.get(name);
    if (!points) {
      checkLimit('logSeries', this.points.size + 1);
      this.points.set(name, (points = { steps: [], values: [] }));
    }
    points.steps.push(step);
    points.values.push(value);
  }

  /** `stepOf` gives the step for what `add` was told, or NaN to leave the point out. */
  finish(unit: StepUnit, stepOf = (place: number): number => place): Curve[] {
    return [...this.points].flatMap(([name, points]) => {
      const all = points.steps.map(stepOf);
      const isPlaced = (_: number, at: number): boolean => Number.isFinite(all[at]);
      const [steps, values] = [all.filter(isPlaced), points.values.filter(isPlaced)];
      return steps.length > 0 ? { name, unit, ...inStepOrder({ steps, values }) } : [];
    });
  }
}

export const unreadableLog = (cause: string): ScopeError =>
  new ScopeError('unsupported', `It is a log that cannot be read. ${cause}`);
