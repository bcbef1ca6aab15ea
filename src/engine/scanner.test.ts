import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { localPool } from '../../test/support/session';
import { anyDType, anySeed, anyShape, randomTensor } from '../../test/support/random-tensors';
import { referenceDelta, referenceStatistics } from '../../test/support/random-tensors';
import { storedTensor, tensorOf } from '../../test/support/tensors';
import { blobOrigin } from '../bytes/blob';
import { MeasurementStore } from '../model/measurement-store';
import { deltaOf, statisticsOf } from '../model/measurements';
import { denseValues } from '../model/tensor';
import { Flat, tensorFrom, wholeStretch } from '../layouts/zero/flat';
import { Scanner } from './scanner';

const PART = 2 ** 22;

async function scan(chains, scanner = new Scanner(localPool(), new MeasurementStore())) {
  await scanner.scan(chains, [], new AbortController().signal);
  return scanner.store.current;
}

async function statistics(dtype, data, shape = [data.length], strides?) {
  const tensor = storedTensor(dtype, shape, data, strides);
  return statisticsOf(await scan([[tensor]]), tensor);
}

const delta = async (a, b) => deltaOf(await scan([[a, b]]), a, b);

/** Within `slack`, and a few parts in 10^11 of the value. */
function expectNear(actual, wanted, slack = 0) {
  if (wanted === null || actual === wanted) return expect(actual).toBe(wanted);
  expect(Math.abs(actual - wanted)).toBeLessThanOrEqual(Math.abs(wanted) * 3e-11 + slack + 1e-318);
}

/** Tensors of f32 side by side in one file, whose reads are recorded. */
function fileOf(arrays) {
  const origin = blobOrigin(new Blob(arrays));
  let offset = 0;
  return arrays.map(({ length }) => {
    const values = denseValues('f32', [length], { origin, offset });
    offset += length * 4;
    return tensorOf('f32', [length], values);
  });
}

/** The lengths of the reads that an action makes. */
async function readsOf(action) {
  const slice = vi.spyOn(Blob.prototype, 'slice');
  await action();
  const lengths = slice.mock.calls.map(([from, to]) => to - from);
  slice.mockRestore();
  return lengths;
}

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const filled = (length, value) => new Float32Array(length).fill(value);
const chainsOf = (files) => files[0].map((_, at) => files.map((file) => file[at]));

test('statistics and deltas match a plain reference, in every dtype, layout and length', () => {
  const fast = fc.constantFrom('f32', 'f16', 'bf16');
  const dtypes = fc.array(fc.oneof(anyDType, fast), { minLength: 1, maxLength: 3 });
  return fc.assert(
    fc.asyncProperty(dtypes, anyShape, anySeed, async (types, shape, seed) => {
      const chain = types.map((dtype, at) => randomTensor(dtype, shape, seed + 2 * at));
      const measured = await scan([chain.map(({ tensor }) => tensor)]);
      expect([...measured.failures]).toEqual([]);
      for (const [at, { tensor, expected }] of chain.entries()) {
        const found = statisticsOf(measured, tensor);
        const { min, max, mean, std, l2, ...counts } = referenceStatistics(expected);
        expect(found).toMatchObject(counts);
        expect([found.min === min, found.max === max]).toEqual([true, true]);
        const rounding = Math.max(Math.abs(min), Math.abs(max)) * 1e-12;
        expectNear(found.mean, mean, rounding);
        expectNear(found.std, std, rounding);
        expectNear(found.l2, l2);
        if (at === 0) continue;
        const moved = deltaOf(measured, chain[at - 1].tensor, tensor);
        const wanted = referenceDelta(chain[at - 1].expected, expected);
        // The reference knows complex values by their magnitudes only.
        if (types.slice(at - 1, at + 1).some((dtype) => dtype.startsWith('c'))) continue;
        expect(moved.changedElements).toBe(wanted.changedElements);
        if (wanted.maxAbs === Infinity) continue;
        for (const key of ['maxAbs', 'distance', 'normBefore']) expectNear(moved[key], wanted[key]);
        expectNear(moved.cosine, wanted.cosine, 1e-11);
      }
    }),
    { seed: 11, numRuns: 400 },
  );
});

describe('precision', () => {
  const alternating = (Type, centre, step) =>
    Type.from({ length: 200_000 }, (_, at) => centre + (at % 2 ? step : -step));

  test.each([
    ['f32', Float32Array, 2 ** 23, 1],
    ['f64', Float64Array, 2 ** 40, 2 ** -10],
    ['f64', Float64Array, 0, 1e-300],
    ['f64', Float64Array, 0, 1e305],
    ['f32', Float32Array, 0, 2 ** 127],
    ['f32', Float32Array, 0, 2 ** -149],
  ])('%s keeps its spread (case %#)', async (dtype, Type, centre, step) => {
    const found = await statistics(dtype, alternating(Type, centre, step));
    expectNear(found.std, step);
    expectNear(found.mean, centre);
    expectNear(found.l2, Math.hypot(centre, step) * Math.sqrt(200_000));
  });

  test('a constant has no spread, and no distance from itself', async () => {
    const [a, b] = fileOf([filled(200_001, 0.1), filled(200_001, 0.1)]);
    const measured = await scan([[a, b]]);
    expect(statisticsOf(measured, a)).toMatchObject({ mean: Math.fround(0.1), std: 0 });
    expect(deltaOf(measured, a, b)).toMatchObject({ changedElements: 0, relL2: 0, cosine: 1 });
  });

  test('64-bit integers that round to one double still differ', async () => {
    const [a, b] = [1n, 2n].map((low) =>
      storedTensor('u64', [2], BigUint64Array.of(2n ** 63n + low, 5n)),
    );
    expect(await delta(a, b)).toMatchObject({ changedElements: 1, maxAbs: 1 });
  });

  test('NaN equals NaN, -0 equals 0, and a turned complex value has changed', async () => {
    const [a, b] = fileOf([
      Float32Array.of(NaN, -0, Infinity, 1, 3),
      Float32Array.of(NaN, 0, -Infinity, NaN, 6),
    ]);
    expect(await delta(a, b)).toMatchObject({ changedElements: 3, maxAbs: 3, relL2: 1, cosine: 1 });
    const [c, d] = [1, -1].map((sign) =>
      storedTensor('c64', [2], Float32Array.of(3, 4 * sign, 1, 0)),
    );
    expect(await delta(c, d)).toMatchObject({ changedElements: 1, maxAbs: 8 });
    expectNear((await delta(c, d)).relL2, 8 / Math.sqrt(26));
    expectNear((await delta(c, d)).cosine, -6 / 26);
  });
});

describe('large tensors', () => {
  test('one that is split over workers adds up', async () => {
    const data = new Float32Array(2 * PART + 3).map((_, at) => at);
    data[PART] = NaN;
    const found = await statistics('f32', data);
    expect(found).toMatchObject({
      nan: 1,
      zeros: 1,
      max: 2 * PART + 2,
      head: [0, 1, 2, 3, 4, 5, 6, 7],
    });
    expectNear(found.mean, ((2 * PART + 3) * (PART + 1) - PART) / (2 * PART + 2));
  });

  test('a transposed one is compared with its row-major self', async () => {
    const [rows, columns] = [4099, 4101];
    const valueAt = (row, column) => (row * 7 + column) % 251;
    const empty = new Uint8Array(rows * columns);
    const byRow = empty.map((_, at) => valueAt(Math.floor(at / columns), at % columns));
    const byColumn = empty.map((_, at) => valueAt(at % rows, Math.floor(at / rows)));
    byColumn[byColumn.length - 1] += 2;
    const a = storedTensor('u8', [rows, columns], byRow);
    const b = storedTensor('u8', [rows, columns], byColumn, [1, rows]);
    const measured = await scan([[a, b]]);
    expect(deltaOf(measured, a, b)).toMatchObject({ changedElements: 1, maxAbs: 2 });
    for (const tensor of [a, b])
      expect(statisticsOf(measured, tensor).head).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
  });

  test('a broadcast one is measured from what is stored', async () => {
    const [a, b] = [Float32Array.of(0, 2, NaN), Float32Array.of(0, 4, NaN)].map((data) =>
      storedTensor('f32', [1e6, 3, 1e6], data, [0, 1, 0]),
    );
    const measured = await scan([[a, b]]);
    expect(statisticsOf(measured, a)).toMatchObject({ nan: 1e12, zeros: 1e12, mean: 1, std: 1 });
    expect(statisticsOf(measured, a).head).toEqual([0, 0, 0, 0, 0, 0, 0, 0]);
    expect(deltaOf(measured, a, b)).toMatchObject({ changedElements: 1e12, maxAbs: 2, relL2: 1 });
  });

  test('strides that overlap without end are refused', async () => {
    const tensor = storedTensor('u8', [1e6, 1e6], new Uint8Array(2e6), [1, 1]);
    expect((await scan([[tensor]])).failures.get(tensor.id)).toContain('past the limit');
  });
});

describe('reading', () => {
  const checkpoint = (step) =>
    fileOf([filled(PART + 5, step), filled(7, 1), filled(300_000, -step)]);

  test('each byte of a run is read once, and a new checkpoint costs itself and its neighbour', async () => {
    const files = [1, 2, 3, 4].map(checkpoint);
    const size = files[0][0].values.pieces[0].origin.size;
    const scanner = new Scanner(localPool(), new MeasurementStore());
    expect(total(await readsOf(() => scan(chainsOf(files.slice(0, 3)), scanner)))).toBe(3 * size);
    expect(total(await readsOf(() => scan(chainsOf(files), scanner)))).toBe(2 * size);
    expect(await readsOf(() => scan(chainsOf(files), scanner))).toEqual([]);
    expect(deltaOf(scanner.store.current, files[2][0], files[3][0]).changedElements).toBe(PART + 5);
    expect(scanner.store.current.deltas.size).toBe(9);
  });

  test('small tensors share reads by the thousand, in whatever order they are listed', async () => {
    const tensors = fileOf(Array.from({ length: 9000 }, (_, at) => filled(5, at)));
    const scanner = new Scanner(localPool(), new MeasurementStore());
    expect(await readsOf(() => scan(tensors.map((tensor) => [tensor]).reverse(), scanner))).toEqual(
      [8192 * 20, 808 * 20],
    );
    expect(
      tensors.every((tensor, at) => statisticsOf(scanner.store.current, tensor).mean === at),
    ).toBe(true);
  });

  /** Matrices whose values are dealt to ranks in even shares, which may end within a row. */
  function dealt(arrays, columns, ranks) {
    const shareOf = ({ length }) => Math.ceil(length / ranks);
    const flats = Array.from({ length: ranks }, (_, rank) => {
      const shares = arrays.map((all) => {
        const share = filled(shareOf(all), NaN);
        share.set(all.subarray(rank * share.length, (rank + 1) * share.length));
        return share;
      });
      const origin = blobOrigin(new Blob(shares));
      const shape = [origin.size / 4];
      const values = denseValues('f32', shape, { origin, offset: 0 });
      return new Flat([wholeStretch(rank, { name: '', dtype: 'f32', shape, values })]);
    });
    let from = 0;
    return arrays.map((all) => {
      const shape = [all.length / columns, columns];
      const stretches = flats.flatMap((flat) => flat.slice(from, shareOf(all)));
      from += shareOf(all);
      return tensorOf('f32', shape, tensorFrom('', shape, stretches, 'f32').values);
    });
  }

  test('the shares of many tensors are one read of each rank’s file', async () => {
    const arrays = Array.from({ length: 50 }, (_, at) => filled(600, at));
    const chains = dealt(arrays, 100, 4).map((tensor) => [tensor]);
    expect(await readsOf(() => scan(chains))).toEqual(Array(4).fill(50 * 600));
  });

  test('however many ranks saved each step, a tensor measures as it does whole', () => {
    const upTo = (max) => fc.integer({ min: 1, max });
    const rounded = (found) =>
      JSON.parse(
        JSON.stringify(found, (_, one) => (typeof one === 'number' ? Math.round(one * 1e8) : one)),
      );
    return fc.assert(
      fc.asyncProperty(upTo(9), upTo(70), upTo(9), upTo(9), async (rows, columns, ...ranks) => {
        // Every third row is zeros, and the others repeat.
        const arrays = [1, 1.5].map((scale) =>
          filled(rows * columns, 0).map(
            (_, at) => (Math.floor(at / columns) % 3) * Math.sin(scale + (at % columns)),
          ),
        );
        const whole = arrays.map((all) => storedTensor('f32', [rows, columns], all));
        const split = arrays.map((all, at) => dealt([all], columns, ranks[at])[0]);
        const measured = await scan([whole, split]);
        const factsOf = ([a, b]) =>
          rounded([statisticsOf(measured, a), statisticsOf(measured, b), deltaOf(measured, a, b)]);
        expect(factsOf(split)).toEqual(factsOf(whole));
      }),
      { seed: 3, numRuns: 150 },
    );
  });

  test('tied tensors are read once, and known ones not at all', async () => {
    const [tensor, other] = fileOf([filled(10, 2), filled(10, 3)]);
    const tied = { ...tensor, id: 'tied' };
    const statistics = new Map([[other.id, referenceStatistics([3])]]);
    const scanner = new Scanner(localPool(), new MeasurementStore({ statistics }));
    expect(await readsOf(() => scan([[tensor], [other], [tied]], scanner))).toEqual([40]);
    expect(statisticsOf(scanner.store.current, tied).mean).toBe(2);
  });

  test('a tensor that fails spoils neither its file nor its chain', async () => {
    const files = [1, 2, 3, 4].map((step) => fileOf([filled(4, step), filled(4, step)]));
    const { origin } = files[1][0].values.pieces[0];
    files[1][0] = tensorOf('f32', [4], denseValues('f32', [4], { origin, offset: 20 }));
    const { failures, statistics: found, deltas } = await scan(chainsOf(files));
    expect([...failures]).toEqual([[files[1][0].id, expect.stringContaining('truncated')]]);
    expect([found.size, deltas.size]).toEqual([7, 4]);
  });

  test('a cancelled scan keeps what it has and resumes with the rest', async () => {
    const chains = fileOf(Array.from({ length: 12 }, (_, at) => filled(2 ** 20, at))).map((t) => [
      t,
    ]);
    const controller = new AbortController();
    const scanner = new Scanner(localPool(), new MeasurementStore(), () => controller.abort());
    await scanner.scan(chains, [], controller.signal);
    const kept = scanner.store.current.statistics.size;
    expect([kept > 0, kept < 12, scanner.progress]).toEqual([true, true, null]);
    const results = (await scan(chains, scanner)).statistics;
    expect(chains.map(([{ id }]) => results.get(id).mean)).toEqual(chains.map((_, at) => at));
  });
});
