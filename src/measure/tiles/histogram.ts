import { DTYPES, isDType } from '../../model/dtypes';
import type { Bins, Bulk, Histogram } from '../../model/portrait';
import { countOf, type Tensor } from '../../model/tensor';
import type { Floats } from '../../values/decode';
import { readBlocks, storedTypeOf } from '../../values/read';
import { squeezedRange } from './bulk';
import { CountKernel, type Scale } from './count-kernel';
import { PatternCounter, UNUSED_BITS } from './pattern-counter';
import type { Work } from './tiles';

export type Range = readonly [min: number, max: number];

export interface HistogramRequest {
  readonly tensor: Tensor;
  /** Holds every finite value. Without it, the values are read twice. */
  readonly range?: Range;
  readonly bins?: number;
}

// Under rounding to nearest, ties to even: the magnitudes where each type's range ends.
const F16_OVERFLOWS_FROM = 65_520;
const E5M2_OVERFLOWS_FROM = 61_440;
const E4M3_OVERFLOWS_ABOVE = 464;
const F16_FLUSHES_TO = 2 ** -25;
const E5M2_FLUSHES_TO = 2 ** -17;
const E4M3_FLUSHES_TO = 2 ** -10;

const BULK_BINS = 4096;

const EXPONENT_BIAS = 1023;
/** Fewer values are not worth emptying a kernel for, and more would overflow its counts. */
const KERNEL_VALUES = { least: 2 ** 12, most: 2 ** 31 };
const KERNEL_WIDTH = 1e30;
const scratch = new DataView(new ArrayBuffer(8));

export async function rangeOf(tensor: Tensor, work: Work): Promise<Range> {
  let min = Infinity;
  let max = -Infinity;
  for await (const { values } of readBlocks(tensor, { signal: work.signal })) {
    for (let at = 0; at < values.length; at++) {
      const value = values[at]!;
      if (value < min && value > -Infinity) min = value;
      if (value > max && value < Infinity) max = value;
    }
    await work.yieldIfDue();
  }
  return [min, max];
}

type Edges = Pick<Bins, 'min' | 'max'> & { readonly bins: number };

/** Integers get bins that each hold equally many of them, or the bars would make a comb. */
function edgesOf({ dtype }: Tensor, min: number, max: number, bins: number): Edges {
  if (min === max) return { min, max, bins: 1 };
  const isWhole = isDType(dtype) && ['int', 'bool'].includes(DTYPES[dtype].kind);
  if (!isWhole || max - min > 2 ** 40) return { min, max, bins };
  const [least, span] = [Math.floor(min), Math.floor(max) - Math.floor(min) + 1];
  const width = Math.ceil(span / bins);
  const needed = Math.ceil(span / width);
  return { min: least, max: least + needed * width, bins: needed };
}

/** Undefined unless it stores halves, and more of them than there are patterns to look through. */
function unusedBitsOf(tensor: Tensor): number | undefined {
  const dtype = storedTypeOf(tensor);
  const bits = dtype === 'bf16' || dtype === 'f16' ? UNUSED_BITS[dtype] : undefined;
  return bits && countOf(tensor.shape) > 2 ** (32 - bits) ? bits : undefined;
}

export class BinCounter {
  readonly counts: Float64Array;
  /** By float64 exponent. */
  readonly exponents = new Float64Array(2 * EXPONENT_BIAS + 1);
  /** For f16, e4m3 and e5m2. */
  readonly overflows = new Float64Array(3);
  readonly flushes = new Float64Array(3);

  private kernel?: CountKernel;
  private patterns?: PatternCounter;
  private inKernel = 0;

  /** `range` holds every finite value. */
  static over(tensor: Tensor, [min, max]: Range, bins: number): BinCounter {
    const edges = min <= max ? edgesOf(tensor, min, max, bins) : { min: 0, max: 0, bins: 0 };
    return new BinCounter(edges.min, edges.max, edges.bins, unusedBitsOf(tensor));
  }

  constructor(
    readonly min: number,
    readonly max: number,
    bins: number,
    private readonly unusedBits?: number,
  ) {
    this.counts = new Float64Array(bins);
  }

  add(values: Floats): void {
    if (this.counts.length === 0) return;
    if (this.unusedBits && values instanceof Float32Array && values.length % 4 === 0)
      (this.patterns ??= new PatternCounter(this.unusedBits)).add(values);
    else this.addToBins(values);
    if ((this.inKernel += values.length) > KERNEL_VALUES.most) this.drain();
  }

  private addToBins(values: Floats): void {
    const { counts, scale } = this;
    const suitsKernel =
      values instanceof Float32Array &&
      counts.length === CountKernel.BINS &&
      (this.kernel !== undefined || values.length >= KERNEL_VALUES.least) &&
      Math.fround(scale[1]) < Infinity &&
      this.max - this.min < KERNEL_WIDTH;
    if (!suitsKernel) return this.addEach(values);
    const kernel = (this.kernel ??= CountKernel.acquire());
    for (let at = 0; at < values.length; at += CountKernel.CAPACITY) {
      const some = values.subarray(at, at + CountKernel.CAPACITY);
      if (some.length % 4 > 0 || !kernel.count(some, scale)) this.addEach(some);
    }
  }

  finish(): Histogram {
    this.drain();
    const { min, max, exponents, overflows, flushes } = this;
    const first = exponents.findIndex((count) => count > 0);
    const lossOf = (type: number) => [overflows[type]!, flushes[type]!] as const;
    return {
      min,
      max,
      counts: [...this.counts],
      firstOctave: first < 0 ? 0 : first - EXPONENT_BIAS,
      octaves: [...exponents.subarray(first, exponents.findLastIndex((count) => count > 0) + 1)],
      f16: lossOf(0),
      f8e4m3: lossOf(1),
      f8e5m2: lossOf(2),
    };
  }

  private get scale(): Scale {
    return [this.min, this.counts.length / (this.max - this.min)];
  }

  private drain(): void {
    this.kernel?.drain(this.scale, (bin, size, count) => {
      this.counts[bin]! += count;
      if (size === 0) return;
      scratch.setFloat64(0, size, true);
      this.exponents[scratch.getUint32(4, true) >>> 20]! += count;
      [F16_FLUSHES_TO, E4M3_FLUSHES_TO, E5M2_FLUSHES_TO].forEach((most, type) => {
        if (size <= most) this.flushes[type]! += count;
      });
    });
    this.kernel?.release();
    if (this.patterns) this.addEach(...this.patterns.finish());
    this.kernel = this.patterns = undefined;
    this.inKernel = 0;
  }

  private addEach(values: Floats, times?: readonly number[]): void {
    const { counts, exponents, overflows, flushes } = this;
    const last = counts.length - 1;
    // Halved, since the width of a float64 range may itself overflow.
    const halfMin = this.min / 2;
    const halfWidth = this.max / 2 - halfMin || 1;
    for (let at = 0; at < values.length; at++) {
      const value = values[at]!;
      const size = Math.abs(value);
      if (!(size < Infinity)) continue;
      const often = times ? times[at]! : 1;
      const place = ((value / 2 - halfMin) / halfWidth) * counts.length;
      counts[Math.max(0, Math.min(last, place)) | 0]! += often;
      if (size === 0) continue;
      scratch.setFloat64(0, size, true);
      exponents[scratch.getUint32(4, true) >>> 20]! += often;
      if (size > E4M3_OVERFLOWS_ABOVE) {
        overflows[1]! += often;
        if (size >= F16_OVERFLOWS_FROM) overflows[0]! += often;
        if (size >= E5M2_OVERFLOWS_FROM) overflows[2]! += often;
      } else if (size <= E4M3_FLUSHES_TO) {
        flushes[1]! += often;
        if (size <= F16_FLUSHES_TO) flushes[0]! += often;
        if (size <= E5M2_FLUSHES_TO) flushes[2]! += often;
      }
    }
  }
}

async function count(tensor: Tensor, counter: BinCounter, work: Work): Promise<Histogram> {
  if (counter.counts.length === 0) return counter.finish();
  for await (const { values } of readBlocks(tensor, { signal: work.signal })) {
    counter.add(values);
    await work.yieldIfDue();
  }
  return counter.finish();
}

export async function histogramOf(
  { tensor, range, bins = 64 }: HistogramRequest,
  work: Work,
): Promise<Histogram> {
  return count(tensor, BinCounter.over(tensor, range ?? (await rangeOf(tensor, work)), bins), work);
}

async function bulkOf(tensor: Tensor, edges: Edges, work: Work): Promise<Bulk> {
  const { min, max, bins } = edges;
  // A counter puts all that lies outside it into its outer bins, so one is added at each end.
  const width = (max - min) / bins;
  const counter = new BinCounter(min - width, max + width, bins + 2, unusedBitsOf(tensor));
  const { counts } = await count(tensor, counter, work);
  return { min, max, counts: counts.slice(1, -1), tails: [counts[0]!, counts.at(-1)!] };
}

/** Reads the values once more where outliers leave too few bins to the rest. */
export async function withBulk(
  tensor: Tensor,
  histogram: Histogram,
  work: Work,
  bins = BULK_BINS,
): Promise<Histogram> {
  const range = squeezedRange(histogram);
  if (!range) return histogram;
  // A little wider, so that rounding cannot put the tensor's own ends into the tails.
  const slack = (range[1] - range[0]) / histogram.counts.length;
  const edges = edgesOf(tensor, range[0] - slack, range[1] + slack, bins);
  return { ...histogram, bulk: await bulkOf(tensor, edges, work) };
}

export const histogramWithBulk = async (
  request: HistogramRequest,
  work: Work,
): Promise<Histogram> => withBulk(request.tensor, await histogramOf(request, work), work);
