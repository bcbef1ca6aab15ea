import { randomLcg } from 'd3';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { differenceOf } from '../../model/derived';
import { countOf, unravel } from '../../model/tensor';
import { gridOf } from './bands';
import { areasOf, boxBetween } from './boxes';
import { sampleOf } from './sample';
import { cellOf, indexAt, pairOf, sheetOf, showsIndex, spanOf, wholeOf } from './sheet';
import { binsOf, extentOf, FINITE, grainOf, NAN, NEG_INF, POS_INF } from './tile';
import { tilesOf } from './tiles';

const ODD = [NaN, Infinity, -Infinity, 0, 3e38, -3e38, 1e-30, 1e-42];

const shapes = fc.oneof(
  fc.array(fc.integer({ min: 1, max: 6 }), { maxLength: 5 }),
  fc.tuple(fc.integer({ min: 1, max: 9000 })),
  fc.tuple(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 6000 })),
  fc.tuple(
    fc.integer({ min: 1, max: 4 }),
    fc.integer({ min: 1, max: 5 }),
    fc.integer({ min: 1, max: 20 }),
    fc.integer({ min: 1, max: 90 }),
  ),
);

const sheets = shapes.chain((shape) =>
  fc
    .record(
      {
        axes: fc.tuple(fc.nat(4), fc.nat(4)),
        slice: fc.array(fc.integer({ min: -3, max: 3 }), { minLength: 5, maxLength: 5 }),
        across: fc.integer({ min: 1, max: 9000 }),
      },
      { requiredKeys: [] },
    )
    .map((wanted) => sheetOf(shape, wanted)),
);

const indicesOn = (sheet) =>
  Array.from({ length: countOf(sheet.shape) }, (_, at) => [at, unravel(at, sheet.shape)]).filter(
    ([, index]) => showsIndex(sheet, index),
  );

test('every value shown has a cell of its own, which leads back to it', () => {
  fc.assert(
    fc.property(sheets, (sheet) =>
      indicesOn(sheet).every(
        ([, index]) => indexAt(sheet, cellOf(sheet, index))?.join() === index.join(),
      ),
    ),
    { seed: 1, numRuns: 20 },
  );
});

test('tiles equal a plain reduction, for any layout, area, bin and odd value', async () => {
  const bins = fc.constantFrom(1, 2, 3, 4, 8, 24, 64, 256, 2048);
  await fc.assert(
    fc.asyncProperty(
      sheets,
      fc.tuple(bins, bins),
      fc.nat(),
      fc.boolean(),
      async (sheet, bin, seed, isWide) => {
        const random = randomLcg(seed);
        const scale = [1, 1, 1e-25, 1e25][seed % 4];
        const data = (isWide ? Float64Array : Float32Array).from(
          { length: countOf(sheet.shape) },
          () =>
            random() < 0.003 ? ODD[Math.floor(random() * ODD.length)] : (random() - 0.4) * scale,
        );
        const start = pairOf((d) => (seed % 3 ? Math.floor(random() ** 2 * sheet.size[d]) : 0));
        const end = pairOf(
          (d) =>
            sheet.size[d] - (seed % 3 ? Math.floor(random() ** 2 * (sheet.size[d] - start[d])) : 0),
        );
        const area = { start, end };
        const tensor = storedTensor(isWide ? 'f64' : 'f32', sheet.shape, data);
        const [tile] = await tilesOf({ tensor, sheet, area, bin }, AT_EASE);

        const members = Array.from(tile.flags, () => []);
        const peaks = tile.peaks.map((line) => new Float32Array(line.length).fill(-1));
        for (const [at, index] of indicesOn(sheet)) {
          const cell = pairOf((d) => cellOf(sheet, index)[d] - start[d]);
          if (cell.some((place, d) => place < 0 || place >= spanOf(area)[d])) continue;
          members[
            Math.floor(cell[0] / bin[0]) * binsOf(tile)[1] + Math.floor(cell[1] / bin[1])
          ].push(data[at]);
          peaks.forEach((line, d) => {
            const slot = Math.floor(cell[d] / grainOf(bin[d]));
            line[slot] = Math.max(
              line[slot],
              Number.isNaN(data[at]) ? Infinity : Math.abs(data[at]),
            );
          });
        }
        const flagOf = (value) =>
          Number.isFinite(value) ? FINITE : value > 0 ? POS_INF : value < 0 ? NEG_INF : NAN;
        const wrong = members.findIndex((values, at) => {
          if (tile.flags[at] !== values.reduce((flags, value) => flags | flagOf(value), 0))
            return true;
          const finite = values.filter(Number.isFinite);
          if (finite.length === 0) return false;
          const average = (of) => finite.reduce((sum, value) => sum + of(value), 0) / finite.length;
          const rms = Math.sqrt(average((value) => value * value));
          const isNear = (value, wanted) => Math.abs(value - wanted) <= rms * 1e-5 + 2e-45;
          return !(
            tile.min[at] === finite.reduce((a, b) => Math.min(a, b)) &&
            tile.max[at] === finite.reduce((a, b) => Math.max(a, b)) &&
            isNear(tile.mean[at], average(Number)) &&
            isNear(tile.rms[at], rms)
          );
        });
        expect(wrong).toBe(-1);
        const capped = (line) =>
          Array.from(line, (peak) => (peak < Infinity ? Math.min(peak, 2e38) : peak)).join();
        expect(tile.peaks.map(capped)).toEqual(peaks.map(capped));
      },
    ),
    { seed: 2, numRuns: 120 },
  );
});

test.each([[[64, 2]], [[1, 64]]])(
  'a difference in bins of %j keeps what float32 cannot hold',
  async (bin) => {
    const [before, after] = [-3e38, 3e38].map((value) =>
      storedTensor(
        'f32',
        [64, 64],
        Object.assign(new Float32Array(4096).fill(Math.sign(value)), { 70: value }),
      ),
    );
    const sheet = sheetOf([64, 64]);
    const [tile] = await tilesOf(
      { tensor: differenceOf(before, after), sheet, area: wholeOf(sheet), bin },
      AT_EASE,
    );
    expect(new Set(tile.flags)).toEqual(new Set([FINITE]));
    expect(extentOf([tile])).toEqual([2, 2 * Math.fround(3e38)]);
  },
);

test('a band is cut into the tiles of the grid', async () => {
  const data = Float32Array.from({ length: 300 * 700 }, (_, at) => at);
  const tensor = storedTensor('f32', [300, 700], data);
  const sheet = sheetOf(tensor.shape);
  const { bands, tileBins } = gridOf(tensor, sheet, wholeOf(sheet), [1, 1]);
  const area = { start: bands[1][0].start, end: sheet.size };
  const tiles = await tilesOf({ tensor, sheet, area, bin: [1, 1], tileBins }, AT_EASE);
  expect(tiles.map((tile) => tile.area)).toEqual(bands[1]);
  expect(tiles.map((tile) => tile.min[0])).toEqual(
    [0, 256, 512].map((column) => 256 * 700 + column),
  );
});

test.each([[[2000, 300]], [[3, 100_000]], [[100_000, 3]], [[50, 40, 30]]])(
  'a sample of %j covers the sheet',
  async (shape) => {
    const tensor = storedTensor('f32', shape, new Float32Array(countOf(shape)).fill(7));
    const sheet = sheetOf(shape);
    const tiles = await sampleOf({ tensor, sheet, area: wholeOf(sheet), major: 0 }, AT_EASE);
    expect(tiles.reduce((cells, { area }) => cells + countOf(spanOf(area)), 0)).toBe(
      countOf(sheet.size),
    );
    expect(
      tiles.every((tile) => tile.max[0] === 7 && countOf(binsOf(tile)) === tile.flags.length),
    ).toBe(true);
  },
);

test('a drag within a panel selects a part of it, and across panels whole ones', () => {
  const sheet = sheetOf([6, 10, 10], { across: 3 });
  expect(boxBetween(sheet, [1, 7, 2], [1, 3, 4])).toEqual({ start: [1, 3, 2], shape: [1, 5, 3] });
  const box = boxBetween(sheet, [4, 7, 2], [1, 3, 4]);
  expect(box).toEqual({ start: [1, 0, 0], shape: [4, 10, 10] });
  expect(areasOf(sheet, box)).toEqual([
    { start: [0, 11], end: [10, 32] },
    { start: [11, 0], end: [21, 21] },
  ]);
});
