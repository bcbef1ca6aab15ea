import { reshapedOf, transposedOf } from '../../model/derived';
import { asScales, misfit, MXFP4_ROUNDING, scaled, unpacked, type Scheme } from './scheme';

function named(separator: string, isTransposed: boolean): Scheme {
  const [blocks, scales] = [`${separator}blocks`, `${separator}scales`];
  return {
    name: 'MXFP4',
    mark: new RegExp(`[${separator}](blocks|scales)$`),
    parts: [blocks, scales],
    weight: '',
    takes(layer) {
      const codes = layer.part(blocks);
      if (codes?.dtype === 'u8') return codes.shape.length > 2 && codes.shape.at(-1) === 16;
      return layer.method === 'mxfp4';
    },
    dequantise(layer) {
      const codes = layer.need(blocks);
      if (codes.dtype !== 'u8' || codes.shape.length < 3 || codes.shape.at(-1) !== 16)
        throw misfit(codes);
      const [rows, groups] = [codes.shape.slice(0, -2), codes.shape.at(-2)!];
      const packing = { bits: 4, axis: -1, levels: 'fp4' } as const;
      const values = unpacked(
        reshapedOf(codes, [...rows, groups * 16]),
        [...rows, groups * 32],
        packing,
      );
      const stored = scaled(values, {
        scales: asScales(layer.need(scales)),
        block: [1, 32],
        rounding: MXFP4_ROUNDING,
      });
      return { tensor: isTransposed ? transposedOf(stored) : stored, dtype: 'mxfp4' };
    },
  };
}

/** transformers holds the experts transposed, and OpenAI's own code as they are stored. */
export const MXFP4 = [named('_', true), named('.', false)];
