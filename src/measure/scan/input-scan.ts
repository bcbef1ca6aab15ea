import { DTYPES, type DType } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import { memoised } from '../../model/memo';
import { countOf, type Shape } from '../../model/tensor';
import { Decoder, type Floats } from '../../values/decode';
import { HEAD_VALUES, type Part, type PartInput, type Reading } from './batch';
import { ScanBlock } from './block';
import { carefulMoments, carefulMovement } from './careful';
import { complexMovement, partsOf } from './complex';
import { addMoments, noMoments, type Moments } from './moments';
import { addMovement, noMovement, type Movement } from './movement';
import { addBlockPeaks, noPeaks } from './outliers';
import { offsetsIn, positionOf } from './region';
import { isWithinRounding } from './rounding';
import { RowAdder } from './rows';
import { samplePositions } from './sample';
import { settleRowSums, simdMoments, simdMovement, staged, type Narrow, type Summed } from './simd';
import { addZeros, noZeros, zerosOf } from './zero-runs';
import { CrcLog } from '../checksums/crc-log';

const [current, previous] = [new Decoder(), new Decoder()];

/** One input's values, kept for the next. */
interface Held {
  readonly dtype: DType;
  readonly bytes: Uint8Array;
  /** The length and the sum of squares of the block that began at each offset. */
  readonly blocks: Map<number, { readonly length: number; readonly squares: number }>;
}

const positionsIn = memoised((shape: Shape) => samplePositions(countOf(shape)));

/** A part on its way through a run. */
export class PartScan {
  held?: Held;
  readonly sampleOffsets: readonly number[];

  constructor(
    readonly index: number,
    readonly part: Part,
  ) {
    this.sampleOffsets = offsetsIn(part, positionsIn(part.shape));
  }
}

/** Squares of doubles beyond these overflow or vanish. */
function hasSafeSquares({ min, max }: Moments): boolean {
  const largest = Math.max(-min, max);
  return largest === 0 || (largest > 1e-140 && largest < 1e140);
}

const isComplex = ({ dtype }: ScanBlock): boolean => DTYPES[dtype].kind === 'complex';

/** Measures one input of a part as its values arrive, and holds them in place of the one before. */
export class InputScan {
  readonly input: PartInput;
  readonly crcs?: CrcLog;
  head?: Exact[];
  /** Where a side is quantised: how far that may have moved each of the part's values. */
  steps?: Float32Array;
  private readonly moments = noMoments();
  private readonly zeros = noZeros();
  private readonly peaks = noPeaks();
  private readonly sample: Float32Array;
  private readonly movement?: Movement;
  private rows?: RowAdder;
  private kept?: Held;
  private position = 0;

  constructor(
    readonly partScan: PartScan,
    private readonly index: number,
    private readonly allocate: (length: number) => Uint8Array,
  ) {
    const { part, held, sampleOffsets } = partScan;
    this.input = part.inputs[index]!;
    this.sample = new Float32Array(sampleOffsets.length);
    if (this.input.head === true) this.head = [];
    if (this.input.crc) this.crcs = new CrcLog(this.input.crc);
    if (held || (part.count === 0 && index > 0)) {
      this.movement = { ...noMovement(), isRounding: this.input.rounding !== undefined };
    }
    if (part.hasRows) this.rows = new RowAdder(part, held !== undefined);
  }

  takeStored(dtype: DType, bytes: Uint8Array): void {
    this.take(ScanBlock.ofStored(dtype, bytes, current));
  }

  takeFloats(values: Floats): void {
    this.take(ScanBlock.ofFloats(values, current));
  }

  finish(): Reading {
    const { partScan, index, moments, head, sample, zeros, peaks, movement } = this;
    partScan.held = this.kept;
    settleRowSums();
    const crcs = this.crcs?.places;
    const statistics = this.input.measured
      ? { moments, head, sample, zeros, peaks, crcs }
      : undefined;
    return { part: partScan.index, input: index, statistics, movement, rows: this.rows?.sums };
  }

  fail(failure: string): Reading {
    this.partScan.held = undefined;
    return { part: this.partScan.index, input: this.index, failure };
  }

  private take(block: ScanBlock): void {
    const { held, part } = this.partScan;
    const narrow = block.narrow && staged(block.narrow);
    const moments = this.momentsOf(block, narrow);
    const isFinite = moments.count === block.length;
    if (!isFinite || !hasSafeSquares(moments) || isComplex(block)) this.rows = undefined;
    if (this.input.measured) this.describe(block, moments);
    const squares = isFinite ? moments.count * (moments.mean ** 2 + moments.std ** 2) : NaN;
    if (held) this.compare(held, block, narrow && { ...narrow, squares });
    if (this.index < part.inputs.length - 1) this.hold(block, squares);
    this.position += block.length;
  }

  private momentsOf(block: ScanBlock, narrow: Narrow | undefined): Moments {
    const { rows, position } = this;
    const found = narrow && simdMoments(narrow, rows?.segmentsAt(rows.sums.squares, position));
    if (found?.segments) rows?.addSegments(rows.sums.squares, position, found.segments);
    else rows?.addValues(rows.sums.squares, position, block);
    return found?.moments ?? carefulMoments(block.decoded.values);
  }

  private describe(block: ScanBlock, moments: Moments): void {
    const { partScan, position: from } = this;
    addMoments(this.moments, moments);
    addZeros(this.zeros, zerosOf(block, moments.zeros));
    addBlockPeaks(this.peaks, block, moments, (at) => positionOf(partScan.part, from + at));
    this.rows?.addKeys(from, block);
    if (this.input.head === true && from < HEAD_VALUES) {
      this.head?.push(...block.first(HEAD_VALUES - from));
    }
    for (let slot = 0; slot < this.sample.length; slot++) {
      const at = partScan.sampleOffsets[slot]! - from;
      if (at >= 0 && at < block.length) this.sample[slot] = block.at(at);
    }
  }

  private compare(held: Held, after: ScanBlock, narrow: Summed | undefined): void {
    const { rows, position } = this;
    const [total, steps] = [this.movement!, rows?.sums.steps];
    const width = DTYPES[held.dtype].blockBytes;
    const bytes = held.bytes.subarray(position * width, (position + after.length) * width);
    const before = new ScanBlock(held.dtype, bytes, previous);
    const known = held.blocks.get(position);
    const squares = known?.length === after.length ? known.squares : NaN;
    const found =
      narrow &&
      before.narrow &&
      simdMovement(
        { ...before.narrow, squares },
        narrow,
        steps && rows?.segmentsAt(steps, position),
      );
    if (steps && found?.segments) rows?.addSegments(steps, position, found.segments);
    else if (steps) rows?.addValues(steps, position, after, before);
    const areComplex = isComplex(before) || isComplex(after);
    addMovement(
      total,
      found?.movement ??
        (areComplex
          ? complexMovement(before, after)
          : carefulMovement(before.decoded, after.decoded)),
    );
    if (!total.isRounding) return;
    const [a, b] = [before, after].map((side) =>
      areComplex ? partsOf(side) : side.decoded.values,
    );
    total.isRounding = isWithinRounding(
      a!,
      b!,
      this.input.rounding!,
      this.steps?.subarray(position),
    );
  }

  private hold({ dtype, bytes, length }: ScanBlock, squares: number): void {
    const { held, part } = this.partScan;
    const width = DTYPES[dtype].blockBytes;
    // Values no wider than those held overwrite only what has been compared.
    const fits = held && width <= DTYPES[held.dtype].blockBytes;
    this.kept ??= {
      dtype,
      bytes: fits ? held.bytes : this.allocate(part.count * width),
      blocks: new Map(),
    };
    this.kept.bytes.set(bytes, this.position * width);
    this.kept.blocks.set(this.position, { length, squares });
  }
}
