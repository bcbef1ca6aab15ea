import type { Floats } from '../../values/decode';
import { Figures } from './figures';
import { GroupKernel } from './group-kernel';
import { otherOf, spanOf, type Area, type Direction, type Pair } from './sheet';
import { StackKernel } from './stack-kernel';
import { NAN, NEG_INF, POS_INF, type Tile } from './tile';

/** How values run over the sheet: every `step` cells in one direction. */
export interface Course {
  readonly direction: Direction;
  readonly step: number;
}

/** A peak is a float32, and only a line of zeros may have a peak of zero. */
const peakOf = (size: number): number => (size === 0 ? 0 : Math.min(3e38, Math.max(size, 1e-44)));

/** Shorter runs are not worth a kernel's call. */
const SHORT_RUN = 16;

/**
 * Gathers values into the bins of an area. Long bins go through one kernel, narrow and tall ones
 * through another, and all that those cannot take through a plain loop.
 */
export class Bins {
  private readonly span: Pair;
  private readonly figures: Figures;
  /** From one bin to the next along a run. */
  private readonly stride: number;
  private readonly group: number;
  private readonly stacks: boolean;
  /** The groups of many runs go into one bin, so the kernel adds them up first. */
  private readonly piles: boolean;
  private groups?: GroupKernel;
  private stack?: StackKernel;
  /** The first bin of the line of bins whose runs lie in the stack, or in the piles. */
  private stackedFirst = 0;

  /** With `mayRound`, float64 values can go through the kernels as float32. */
  constructor(
    private readonly area: Area,
    private readonly bin: Pair,
    private readonly course: Course,
    private readonly mayRound = false,
  ) {
    const { direction, step } = course;
    this.span = spanOf(area);
    this.figures = new Figures(area, bin);
    this.stride = direction === 0 ? this.figures.counts[1] : 1;
    const group =
      step === 1 ? GroupKernel.groupFor(bin[direction], this.figures.peaks[direction].length) : 0;
    const height = Math.min(bin[otherOf(direction)], this.span[otherOf(direction)]);
    this.stacks =
      step === 1 &&
      group < 16 &&
      height > group &&
      height >= 4 &&
      this.span[direction] <= StackKernel.CAPACITY;
    this.group = group;
    this.piles = height >= 4 && this.span[direction] <= group * GroupKernel.PILES;
  }

  /** Takes a run that begins at `cell`, and passes over the values that land outside the area. */
  add(values: Floats, from: number, to: number, cell: Pair): void {
    const { direction, step } = this.course;
    const { figures, group } = this;
    const other = otherOf(direction);
    const line = cell[other] - this.area.start[other];
    if (line < 0 || line >= this.span[other]) return;
    let at = cell[direction] - this.area.start[direction];
    const skipped = Math.max(0, Math.ceil(-at / step));
    from += skipped;
    at += skipped * step;
    to = Math.min(to, from + Math.ceil((this.span[direction] - at) / step));
    if (from >= to) return;

    const first = Math.floor(line / this.bin[other]) * (other === 0 ? figures.counts[1] : 1);
    const isWide = values instanceof Float64Array;
    figures.isWide ||= isWide;
    const suitsKernel = to - from >= SHORT_RUN && (!isWide || this.mayRound);
    let peak = 0;
    if (suitsKernel && this.stacks) {
      const length = (to - from) & ~3;
      peak = this.addStacked(values.subarray(from, from + length), first, at);
      from += length;
      at += length;
    } else if (suitsKernel && group > 0) {
      const head = Math.min(to - from, (group - (at % group)) % group);
      peak = this.addEach(values, from, from + head, first, at);
      from += head;
      at += head;
      while (to - from >= group) {
        const length = Math.min(GroupKernel.CAPACITY, Math.floor((to - from) / group) * group);
        peak = Math.max(peak, this.addGroups(values.subarray(from, from + length), first, at));
        from += length;
        at += length;
      }
    }
    peak = Math.max(peak, this.addEach(values, from, to, first, at));
    const slot = Math.floor(line / figures.grain[other]);
    figures.peaks[other][slot] = Math.max(figures.peaks[other][slot]!, peak);
  }

  /** Call once, when all values are in. */
  finish(tileBins?: Pair): Tile[] {
    this.drainStack();
    this.stack?.release();
    this.groups?.release(this.figures.peaks[this.course.direction]);
    return this.figures.tiles(tileBins);
  }

  /** Returns the peak of what it took. */
  private addEach(values: Floats, from: number, to: number, first: number, at: number): number {
    const { direction, step } = this.course;
    const size = this.bin[direction];
    const { stride } = this;
    const peaks = this.figures.peaks[direction];
    const perGrain = 1 / this.figures.grain[direction];
    let peak = 0;
    while (from < to) {
      const place = Math.floor(at / size);
      const end = Math.min(to, from + Math.ceil(((place + 1) * size - at) / step));
      const bin = first + place * stride;
      let min = Infinity;
      let max = -Infinity;
      let sum = 0;
      let squares = 0;
      let count = 0;
      for (; from < end; from++, at += step) {
        const value = values[from]!;
        const slot = (at * perGrain) | 0;
        const magnitude = Math.abs(value);
        if (magnitude < Infinity) {
          if (value < min) min = value;
          if (value > max) max = value;
          sum += value;
          squares += value * value;
          count++;
          if (magnitude > peaks[slot]!) peaks[slot] = peakOf(magnitude);
        } else {
          this.figures.flags[bin]! |= value > 0 ? POS_INF : value < 0 ? NEG_INF : NAN;
          peak = peaks[slot] = Infinity;
        }
      }
      if (count === 0) continue;
      this.figures.merge(bin, min, max, sum, squares, count);
      peak = Math.max(peak, peakOf(Math.max(max, -min)));
    }
    return peak;
  }

  /** As `addEach`, for whole groups, which the kernel reduces. It leaves those it cannot trust. */
  private addGroups(values: Floats, first: number, at: number): number {
    const { direction } = this.course;
    const { group, stride } = this;
    const isFine = this.figures.grain[direction] === 1;
    this.groups ??= GroupKernel.acquire(isFine ? this.span[direction] : 0);
    const results = this.groups.reduce(values, group, isFine ? at : 0);
    if (this.piles) {
      this.turnTo(first);
      const piled = this.groups.pile(values.length / group, at / group);
      if (piled >= 0) return piled;
    }

    const size = this.bin[direction];
    const peaks = this.figures.peaks[direction];
    let bin = first + Math.floor(at / size) * stride;
    let leftInBin = size - (at % size);
    let peak = 0;
    for (let from = 0, next = 0; from < values.length; from += group, next += 4) {
      const min = results[next]!;
      const max = results[next + 1]!;
      const squares = results[next + 3]!;
      const magnitude = Math.max(max, -min);
      if (squares < Infinity && (squares > 1e-30 || magnitude === 0)) {
        this.figures.merge(bin, min, max, results[next + 2]!, squares, group);
        if (magnitude > peak) peak = magnitude;
        if (!isFine) {
          const slot = Math.floor((at + from) / this.figures.grain[direction]);
          peaks[slot] = Math.max(peaks[slot]!, magnitude);
        }
      } else {
        peak = Math.max(peak, this.addEach(values, from, from + group, first, at + from));
      }
      leftInBin -= group;
      if (leftInBin === 0) {
        leftInBin = size;
        bin += stride;
      }
    }
    return peak;
  }

  /** As `addEach`, for a run that the kernel lays on the others of its line of bins. */
  private addStacked(values: Floats, first: number, at: number): number {
    this.turnTo(first);
    const peak = (this.stack ??= StackKernel.acquire()).add(values, at);
    return peak < 0 ? this.addEach(values, 0, values.length, first, at) : peakOf(peak);
  }

  private turnTo(first: number): void {
    if (first !== this.stackedFirst) this.drainStack();
    this.stackedFirst = first;
  }

  private drainStack(): void {
    const { direction } = this.course;
    const { figures, stride, stackedFirst } = this;
    const size = this.bin[direction];
    const peaks = figures.peaks[direction];
    const grain = figures.grain[direction];
    const width = this.stacks ? 1 : this.group;
    function take(
      at: number,
      min: number,
      max: number,
      sum: number,
      squares: number,
      count: number,
    ): void {
      figures.merge(stackedFirst + Math.floor(at / size) * stride, min, max, sum, squares, count);
      const slot = Math.floor(at / grain);
      // A group's own values have raised the peaks that are finer than it.
      if (grain >= width) peaks[slot] = Math.max(peaks[slot]!, peakOf(Math.max(max, -min)));
    }
    this.stack?.drain(take);
    this.groups?.drain((pile, min, max, sum, squares, groups) =>
      take(pile * width, min, max, sum, squares, groups * width),
    );
  }
}
