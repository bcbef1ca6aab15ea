// Cuts strands into parts of bounded size, and packs those into batches for the workers.
import { clamp } from '../../model/clamp';
import { bytesFor } from '../../model/dtypes';
import { deltaOf, statisticsOf } from '../../model/measurements';
import { countOf, type Box, type Shape } from '../../model/tensor';
import { wholeOf, windowsOf } from '../../values/boxes';
import type { Link, Part } from './batch';
import { bytesPerValue, type Strand } from './strands';
import { stretchOf } from './stretch';
import { Tally, type Ledger } from './tally';

const MiB = 2 ** 20;

const PART_VALUES = 2 ** 22;
/** A tile's rows are read with the gaps between them, so larger tiles waste less. */
const TILE_VALUES = 2 ** 24;

/** Batches shrink towards the end, so that the workers finish together. */
const BATCH_BYTES = { least: 4 * MiB, most: 512 * MiB };
/**
 * What the workers keep of one checkpoint while they read the next. One part may overshoot it.
 * More makes for longer streams, which are cheaper.
 */
const HELD_BYTES = { inAll: 80 * MiB, least: 16 * MiB, most: 40 * MiB };
/** Keeps the main thread's share of a batch, building and sending it, short. */
const BATCH_LINKS = 8192;

export interface Share {
  readonly part: Part;
  readonly tally: Tally;
  /** Its place among the parts of its strand. */
  readonly order: number;
  readonly bytes: number;
}

/** Halves the longest axis until the boxes are small, which suits every order of storage. */
function* tilesOf(box: Box): Generator<Box> {
  const { start, shape } = box;
  if (countOf(shape) <= TILE_VALUES) {
    yield box;
    return;
  }
  const size = Math.max(...shape);
  const axis = shape.indexOf(size);
  const half = Math.floor(size / 2);
  yield* tilesOf({ start, shape: shape.with(axis, half) });
  yield* tilesOf({
    start: start.with(axis, start[axis]! + half),
    shape: shape.with(axis, size - half),
  });
}

function boxesOf(shape: Shape, isMixed: boolean): Iterable<Box> {
  if (countOf(shape) <= PART_VALUES) return [wholeOf(shape)];
  return isMixed ? tilesOf(wholeOf(shape)) : windowsOf(wholeOf(shape), PART_VALUES);
}

/** A view may have measured a strand since it was planned. */
const isKnown = ({ chains }: Strand, ledger: Ledger): boolean =>
  chains.every((chain) =>
    chain.every(
      (tensor, at) =>
        statisticsOf(ledger, tensor) && (at === 0 || deltaOf(ledger, chain[at - 1]!, tensor)),
    ),
  );

function* sharesOf(strand: Strand, ledger: Ledger): Generator<Share> {
  const { chains, sources, isMixed } = strand;
  const { shape } = sources[0]!;
  const isTiled = isMixed && countOf(shape) > PART_VALUES;
  const wanted = sources.map(
    (_, at) => strand.measured && chains.some((chain) => !statisticsOf(ledger, chain[at]!)),
  );
  const stretches = sources.map((source) => (isTiled ? null : stretchOf(source)));
  const tally = new Tally(strand, ledger);
  let order = 0;
  let position = 0;
  for (const box of boxesOf(shape, isMixed)) {
    if (isKnown(strand, ledger) || tally.isHopeless) return;
    const links = sources.map((source, at): Link => {
      const [tensor, measured, stretch] = [chains[0][at]!, wanted[at]!, stretches[at]];
      const head = measured && order === 0 && (source === tensor && !isTiled ? true : tensor);
      if (!stretch) return { tensor: { shape, values: source.values }, box, measured, head };
      const { origin, dtype } = stretch;
      return { origin, offset: stretch.offset + bytesFor(dtype, position), dtype, measured, head };
    });
    const count = countOf(box.shape);
    const bytes = count && (strand.bytes * count) / countOf(shape);
    yield { part: { count, links }, tally, order: order++, bytes };
    position += count;
  }
}

/** Made as they are asked for, so that what was measured meanwhile is left out. */
export function* batchesOf(
  strands: readonly Strand[],
  ledger: Ledger,
  workers: number,
): Generator<Share[]> {
  let left = strands.reduce((sum, strand) => sum + strand.bytes, 0);
  const mayHold = clamp(HELD_BYTES.inAll / workers, HELD_BYTES.least, HELD_BYTES.most);
  let batch: Share[] = [];
  let [bytes, held, links] = [0, 0, 0];
  for (const strand of strands) {
    const [chain] = strand.chains;
    for (const share of sharesOf(strand, ledger)) {
      batch.push(share);
      bytes += share.bytes;
      links += chain.length;
      if (chain.length > 1) held += share.part.count * Math.max(2, bytesPerValue(chain[0]!));
      const fair = clamp(left / workers / 2, BATCH_BYTES.least, BATCH_BYTES.most);
      if (bytes < fair && held < mayHold && links < BATCH_LINKS) continue;
      yield batch;
      left -= bytes;
      batch = [];
      [bytes, held, links] = [0, 0, 0];
    }
  }
  if (batch.length > 0) yield batch;
}
