import { differenceOf } from '../../model/derived';
import type { Histogram, Portrait } from '../../model/portrait';
import { countOf, hasValues, type Tensor } from '../../model/tensor';
import { leaseBuffer } from '../../values/block-buffer';
import { BLOCK_VALUES, type Block } from '../../values/blocks';
import type { Floats } from '../../values/decode';
import { readBlocks } from '../../values/read';
import { merged, shownBins, squeezedRange } from './bulk';
import { costOf } from './cost';
import { CountKernel } from './count-kernel';
import { rangeOf, BinCounter, withBulk, type Range } from './histogram';
import { overviewOf } from './overview';
import { Pooler, subtract } from './pooler';
import { sheetOf, wholeOf, type Pair, type Sheet } from './sheet';
import { binFor, type Tile } from './tile';
import { Tiler, tilesOf, type Work } from './tiles';

/** In MessagePack: the keys, the scale, the octaves and the casts. */
const FIXED_BYTES = 290;
const BYTES_PER_COUNT = 3;
const FEWEST_BINS = 64;
/** With one more for each tail, as many as the kernel counts. */
const BULK_BINS = CountKernel.BINS - 2;
/** The histogram of a difference this large counts one stretch in a prime number, which no row's length follows. */
const SAMPLED_FROM = 2 ** 20;
const SAMPLE_STEP = 11;
/** A difference that may be larger could overflow a float32. */
const NARROW_REACH = 1e38;

export interface PortraitRequest {
  readonly tensor: Tensor;
  /** About how large each portrait may be when it is stored. */
  readonly budgetBytes: number;
  readonly mostBins?: number;
  /** Holds every finite value. Without it, the values are read twice. */
  readonly range?: Range;
  /** The tensors whose differences are drawn too, each with the largest magnitude in it. */
  readonly befores?: readonly { readonly tensor: Tensor; readonly reach: number }[];
}

/** All of a tensor in one exact tile of about this many bins. */
export async function wholeTileOf(
  tensor: Tensor,
  bins: number,
  work: Work,
): Promise<{ sheet: Sheet; tile: Tile }> {
  const sheet = sheetOf(tensor.shape);
  const [tile] = await tilesOf(
    { tensor, sheet, area: wholeOf(sheet), bin: binFor(sheet.size, bins) },
    work,
  );
  return { sheet, tile: tile! };
}

/** Makes a picture and a histogram from one reading of the values. */
class Sketch {
  private readonly bars: number;
  private readonly sheet: Sheet;
  private readonly bin: Pair;
  private picture?: Pooler | Tiler;
  private readonly counter: BinCounter;
  private readonly isSampled: boolean;
  private stretches = 0;

  constructor(
    private readonly tensor: Tensor,
    range: Range,
    { budgetBytes, mostBins = Infinity }: PortraitRequest,
  ) {
    this.isSampled = tensor.differenceIn !== undefined && countOf(tensor.shape) >= SAMPLED_FROM;
    this.bars = budgetBytes < 2000 ? 32 : 64;
    const bins = Math.max(FEWEST_BINS, budgetBytes - FIXED_BYTES - this.bars * BYTES_PER_COUNT);
    this.sheet = sheetOf(tensor.shape);
    this.bin = binFor(this.sheet.size, Math.min(bins, mostBins));
    // Finer than is kept, so that the bulk between ordinary outliers needs no second reading.
    this.counter = BinCounter.over(tensor, range, CountKernel.BINS);
  }

  add(start: number, values: Floats): void {
    const { tensor, sheet, bin } = this;
    const picture = (this.picture ??=
      values instanceof Float32Array && Pooler.suits(sheet)
        ? new Pooler(sheet, bin)
        : new Tiler({ tensor, sheet, area: wholeOf(sheet), bin }));
    if (picture instanceof Pooler) picture.add(values as Float32Array);
    else picture.add({ start: tensor.shape.map(() => 0), shape: tensor.shape }, start, values);
    if (!this.isSampled) return this.counter.add(values);
    const { CAPACITY } = CountKernel;
    for (let at = 0; at < values.length; at += CAPACITY)
      if (this.stretches++ % SAMPLE_STEP === 0)
        this.counter.add(values.subarray(at, at + CAPACITY));
  }

  async finish(work: Work): Promise<Portrait> {
    const overview = overviewOf(this.sheet, [this.picture!.finish()].flat()[0]!);
    const histogram = await this.coarsened(this.counter.finish(), work);
    return { overview, histogram: this.isSampled ? { ...histogram, isSampled: true } : histogram };
  }

  private async coarsened(fine: Histogram, work: Work): Promise<Histogram> {
    const { tensor, bars } = this;
    if (fine.counts.length <= bars) return fine;
    const all = { min: fine.min, max: fine.max, counts: fine.counts, tails: [0, 0] } as const;
    const { min, max, counts } = merged(all, [0, fine.counts.length], bars);
    const histogram = { ...fine, min, max, counts };
    if (!squeezedRange(histogram, bars / 5)) return histogram;
    const isNear = costOf(tensor).remoteBytes === 0;
    const { bulk = all } = isNear ? await withBulk(tensor, fine, work, BULK_BINS) : {};
    return { ...histogram, bulk: merged(bulk, shownBins(bulk.counts), bars) };
  }
}

const isNarrow = ({ dtype }: Tensor): boolean => /^(bf16|f16|f32|f8)/.test(dtype);

/** The blocks of several tensors of one shape, cut at the same positions. */
async function* inStep(tensors: readonly Tensor[], work: Work): AsyncGenerator<Block[]> {
  const readers = tensors.map((tensor) => readBlocks(tensor, { signal: work.signal }));
  const left: Floats[] = [];
  try {
    for (let start = 0; start < countOf(tensors[0]!.shape);) {
      await Promise.all(
        readers.map(async (reader, at) => {
          if (!left[at]?.length) left[at] = ((await reader.next()).value as Block).values;
        }),
      );
      const count = Math.min(BLOCK_VALUES, ...left.map(({ length }) => length));
      yield left.map((values) => ({ start, values: values.subarray(0, count) }));
      for (const [at, values] of left.entries()) left[at] = values.subarray(count);
      start += count;
    }
  } finally {
    await Promise.all(readers.map((reader) => reader.return(undefined)));
  }
}

/** Of a tensor, or of its difference from `before`. */
interface Subject {
  readonly sketch: Sketch;
  readonly tensor: Tensor;
  readonly before?: Tensor;
}

/** Reads each tensor once, however many of the subjects need it. */
async function readTogether(subjects: readonly Subject[], work: Work): Promise<void> {
  const all = subjects.flatMap(({ tensor, before }) => (before ? [before, tensor] : tensor));
  const tensors = [...new Map(all.map((tensor) => [tensor.id, tensor])).values()];
  const places = new Map(tensors.map(({ id }, at) => [id, at]));
  const room = leaseBuffer();
  try {
    for await (const blocks of inStep(tensors, work)) {
      for (const { sketch, tensor, before } of subjects) {
        const { start, values } = blocks[places.get(tensor.id)!]!;
        const earlier = before && blocks[places.get(before.id)!]!.values;
        if (earlier) subtract(earlier as Float32Array, values as Float32Array, room.values);
        sketch.add(start, earlier ? room.values.subarray(0, values.length) : values);
      }
      await work.yieldIfDue();
    }
  } finally {
    room.release();
  }
}

/**
 * Takes tensors of one shape. Neighbours in a run are best drawn together, as each is also the
 * other's `before`. Local values with extreme outliers are read once more.
 */
export async function portraitsOf(
  requests: readonly PortraitRequest[],
  work: Work,
): Promise<Portrait[]> {
  const subjects: Subject[] = [];
  const plans = [];
  for (const request of requests) {
    const { tensor, range, befores = [] } = request;
    if (!hasValues(tensor) || countOf(tensor.shape) === 0) {
      plans.push({ tensor, changes: [] });
      continue;
    }
    const own = new Sketch(tensor, range ?? (await rangeOf(tensor, work)), request);
    subjects.push({ sketch: own, tensor });
    const changes = befores.map(({ tensor: before, reach }) => {
      const difference = differenceOf(before, tensor)!;
      const sketch = new Sketch(difference, [-reach, reach], request);
      const isFloat32 = isNarrow(before) && isNarrow(tensor) && reach < NARROW_REACH;
      subjects.push(isFloat32 ? { sketch, tensor, before } : { sketch, tensor: difference });
      return { before: before.id, sketch };
    });
    plans.push({ tensor, own, changes });
  }
  if (subjects.length > 0) await readTogether(subjects, work);

  const portraits: Portrait[] = [];
  for (const { tensor, own, changes: sketches } of plans) {
    const changes = [];
    for (const { before, sketch } of sketches)
      changes.push({ before, portrait: await sketch.finish(work) });
    const portrait = own ? await own.finish(work) : tensor.portrait;
    portraits.push({ ...portrait, ...(changes.length > 0 && { changes }) });
  }
  return portraits;
}
