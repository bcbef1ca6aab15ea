import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { anySeed, randomTensor, seeded } from '../../../test/support/random-tensors';
import { storedTensor, tensorOf } from '../../../test/support/tensors';
import { blobOrigin } from '../../bytes/blob';
import { derive, differenceOf, reshapedOf, transposedOf } from '../../model/derived';
import { countOf, rowMajorStrides, unravel } from '../../model/tensor';
import { gatherBlocks } from '../blocks';
import { dot, wholeOf } from '../boxes';
import { readBlocks } from '../read';

const anyShape = fc.array(fc.integer({ min: 1, max: 7 }), { maxLength: 3 });

const read = async (tensor, box = wholeOf(tensor.shape)) => [
  ...(await gatherBlocks(readBlocks(tensor, { box }), countOf(box.shape))),
];

const indicesOf = ({ start, shape }) =>
  Array.from({ length: countOf(shape) }, (_, at) =>
    unravel(at, shape).map((index, axis) => index + start[axis]),
  );

function someBox(shape, random) {
  const start = shape.map(random);
  return { start, shape: shape.map((size, axis) => 1 + random(size - start[axis])) };
}

test('any box of a chunked tensor reads, raw or compressed, with fill where a chunk is absent', () =>
  fc.assert(
    fc.asyncProperty(
      anyShape,
      anySeed,
      fc.constantFrom('raw', 'gzip'),
      async (shape, seed, codec) => {
        const random = seeded(seed);
        const chunkShape = shape.map((size) => 1 + random(size + 1));
        const grid = shape.map((size, axis) => Math.ceil(size / chunkShape[axis]));
        const valueAt = (index) => dot(index, [1, 10, 100]);
        const chunks = indicesOf(wholeOf(grid)).map((cell) => {
          const start = cell.map((index, axis) => index * chunkShape[axis]);
          const stored = Int16Array.from(indicesOf({ start, shape: chunkShape }), valueAt);
          const origin = blobOrigin(new Blob(['pad', codec === 'raw' ? stored : gzipSync(stored)]));
          return random(4) ? { origin, offset: 3, length: origin.size - 3 } : null;
        });
        const values = {
          kind: 'chunked',
          dtype: 'i16',
          chunkShape,
          chunks,
          codec,
          fill: [255, 255],
        };
        const box = someBox(shape, random);
        const cellOf = (index) => index.map((at, axis) => Math.floor(at / chunkShape[axis]));
        expect(await read(tensorOf('i16', shape, values), box)).toEqual(
          indicesOf(box).map((index) =>
            chunks[dot(cellOf(index), rowMajorStrides(grid))] ? valueAt(index) : -1,
          ),
        );
      },
    ),
    { seed: 1, numRuns: 80 },
  ));

test('any box of a transposed tensor reads, whether its values are stored or computed', () =>
  fc.assert(
    fc.asyncProperty(anyShape, anySeed, fc.boolean(), async (shape, seed, isFlat) => {
      const random = seeded(seed);
      const { tensor, expected } = randomTensor('i16', isFlat ? [countOf(shape)] : shape, seed);
      const axes = shape
        .map((_, axis) => [axis, random(99)])
        .sort((a, b) => a[1] - b[1])
        .map(([axis]) => axis);
      const turned = transposedOf(reshapedOf(tensor, shape), axes);
      const box = someBox(turned.shape, random);
      const strides = axes.map((axis) => rowMajorStrides(shape)[axis]);
      expect(await read(turned, box)).toEqual(
        indicesOf(box).map((index) => expected[dot(index, strides)]),
      );
    }),
    { seed: 2, numRuns: 120 },
  ));

test('complex values differ by the distance between them', async () => {
  const [a, b] = [1, -1].map((sign) =>
    storedTensor('c64', [2], Float32Array.of(3, 4 * sign, 1, 0)),
  );
  expect(await read(differenceOf(a, b))).toEqual([8, 0]);
  expect(await read(differenceOf(storedTensor('f32', [2], Float32Array.of(3, -1)), b))).toEqual([
    4, 2,
  ]);
});

test('any box of a product, a rescaling or a reordering holds what its definition says', () =>
  fc.assert(
    fc.asyncProperty(anySeed, async (seed) => {
      const random = seeded(seed);
      const groups = [1, 2, 3, 4].map(() => 1 + random(3));
      const [rows, columns, rank] = [countOf(groups), 1 + random(40), 1 + random(9)];
      const made = (shape, valueAt) =>
        storedTensor('f32', shape, Float32Array.from(indicesOf(wholeOf(shape)), valueAt));
      const cell = ([row, column]) => 1 + ((row * 7 + column * 3) % 11) + 16 * row;
      const matrix = made([rows, columns], cell);
      const total = (count, term) =>
        Array.from({ length: count }, (_, at) => term(at)).reduce((a, b) => a + b);
      const [outer, first, second, inner] = groups;
      function regrouped([row, column]) {
        const [a, c, b, d] = unravel(row, [outer, second, first, inner]);
        return cell([dot([a, b, c, d], rowMajorStrides(groups)), column]);
      }
      const cases = [
        [
          derive(
            'product',
            [made([rows, rank], cell), made([rank, columns], cell)],
            { scale: 0.5 },
            matrix.shape,
          ),
          ([row, column]) => total(rank, (k) => cell([row, k]) * cell([k, column])) / 2,
        ],
        [
          derive('rescaleRows', [matrix, made([rows], ([row]) => row)], {}, matrix.shape),
          ([row, column]) =>
            (row * cell([row, column])) / Math.sqrt(total(columns, (k) => cell([row, k]) ** 2)),
        ],
        [derive('regroup', [matrix], { groups }, matrix.shape), regrouped],
        [derive('matchRows', [made([rows, columns], regrouped), matrix], {}, matrix.shape), cell],
      ];
      for (const [tensor, valueAt] of cases) {
        const box = someBox(tensor.shape, random);
        expect(await read(tensor, box), tensor.values.op).toEqual(
          indicesOf(box).map((index) => expect.closeTo(valueAt(index), 3)),
        );
      }
    }),
    { numRuns: 40 },
  ));

test.each(['f8e4m3', 'f8e5m2', 'i8'])(
  'every code of %s unpacks to its stored value',
  async (dtype) => {
    const codes = storedTensor(
      dtype,
      [3, 259],
      new Uint8Array(3 * 259).map((_, at) => at),
    );
    const unpacked = derive('unpack', [codes], { bits: 8, axis: -1, levels: dtype }, codes.shape);
    for (const box of [wholeOf(codes.shape), { start: [1, 37], shape: [2, 201] }])
      expect(await read(unpacked, box)).toEqual(await read(codes, box));
  },
);
