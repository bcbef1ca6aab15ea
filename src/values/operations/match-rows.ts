// Finds which row of one tensor each row of another is, from a short sketch of each.
import { bisectLeft, range } from 'd3';
import { LRUCache } from 'lru-cache';
import { countOf, type Tensor } from '../../model/tensor';
import { wholeOf } from '../boxes';
import type { InputReader, Operation } from './operation';
import { readRows } from './rows';

const SKETCH = 16;
/** Bounds the work where the rows are not the same after all. */
const MOST_TRIED = 2048;

const matches = new LRUCache<string, readonly number[]>({ max: 8 });

/** Sums of each row's values under fixed, random signs. Distances between rows survive in them. */
async function sketchOf(tensor: Tensor, reader: InputReader): Promise<Float64Array> {
  const length = countOf(tensor.shape.slice(1));
  const sketch = new Float64Array(tensor.shape[0]! * SKETCH);
  let [row, column] = [0, 0];
  for await (const { values } of reader.blocks(tensor, wholeOf(tensor.shape))) {
    for (let at = 0; at < values.length; at++) {
      const value = Math.imul(column * column, 0x9e3779b1) < 0 ? -values[at]! : values[at]!;
      sketch[row + (column % SKETCH)]! += value;
      if (++column === length) [row, column] = [row + SKETCH, 0];
    }
  }
  return sketch;
}

/** For each wanted row, the nearest of those not yet taken. */
function nearestRows(own: Float64Array, wanted: Float64Array): number[] {
  const rows = range(own.length / SKETCH);
  const sorted = rows.toSorted((a, b) => own[a * SKETCH]! - own[b * SKETCH]!);
  const keys = sorted.map((row) => own[row * SKETCH]!);
  const taken = new Uint8Array(rows.length);
  const found = rows.map((row) => {
    const key = wanted[row * SKETCH]!;
    const middle = bisectLeft(keys, key);
    let [best, least] = [-1, Infinity];
    for (const step of [1, -1]) {
      for (
        let at = middle + Math.min(step, 0), left = MOST_TRIED;
        left > 0 && (keys[at]! - key) ** 2 < least;
        at += step, left--
      ) {
        const other = sorted[at]!;
        let distance = taken[other] ? Infinity : 0;
        for (let i = 0; i < SKETCH && distance < least; i++)
          distance += (own[other * SKETCH + i]! - wanted[row * SKETCH + i]!) ** 2;
        if (distance < least) [best, least] = [other, distance];
      }
    }
    if (best >= 0) taken[best] = 1;
    return best;
  });
  const spare = rows.filter((row) => !taken[row]);
  return found.map((row) => (row < 0 ? spare.pop()! : row));
}

export const matchRows: Operation<'matchRows'> = {
  async *read({ inputs }, box, reader) {
    const key = inputs.map(({ id }) => id).join();
    const sources =
      matches.get(key) ??
      nearestRows(await sketchOf(inputs[0]!, reader), await sketchOf(inputs[1]!, reader));
    matches.set(key, sources);
    yield* readRows(inputs[0]!, box, (row) => sources[row]!, reader);
  },
  needs: ({ shape }) => [wholeOf(shape), wholeOf(shape)],
};
