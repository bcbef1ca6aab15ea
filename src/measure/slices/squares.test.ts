import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AT_EASE, storedTensor } from '../../../test/support/tensors';
import { countOf, unravel } from '../../model/tensor';
import { squaresAlong } from './squares';

test('each slice along each axis gets the squares of its own values', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1, maxLength: 4 }),
      async (shape) => {
        const data = Float32Array.from({ length: countOf(shape) }, (_, at) => (at % 11) - 5);
        const wanted = shape.map((size) => new Float64Array(size));
        data.forEach((value, at) =>
          unravel(at, shape).forEach((index, axis) => (wanted[axis][index] += value ** 2)),
        );
        expect(await squaresAlong(storedTensor('f32', shape, data), AT_EASE)).toEqual(wanted);
      },
    ),
    { seed: 1, numRuns: 40 },
  ));
