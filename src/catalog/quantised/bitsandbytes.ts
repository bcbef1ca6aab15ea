import { reshapedOf } from '../../model/derived';
import { byteSizeOf, countOf, denseValues, sameShape, type Tensor } from '../../model/tensor';
import { denseUnder } from '../../values/pieces';
import { describedBy } from './descriptors';
import {
  INTEGER_ROUNDING,
  isCount,
  matrixOf,
  misfit,
  scaled,
  Undecodable,
  unpacked,
} from './scheme';
import type { Layer, Scheme } from './scheme';

const STATE = '.quant_state.bitsandbytes__';

/** Half of the widest gap between levels, and room for scales that are quantised in their turn. */
const ROUNDING = { step: 1 / 6, relative: 2 ** -4 };

/** Its bytes as one row, whatever type they are declared as: FSDP needs them to pass for floats. */
function asRow(part: Tensor): Tensor {
  const shape = [1, byteSizeOf(part)];
  const piece = denseUnder(part, part.shape)?.pieces[0];
  const values = piece ? denseValues('u8', shape, piece) : part.values;
  if (!piece && !('reason' in values)) throw misfit(part);
  return { ...part, id: `${part.id}/bytes`, dtype: 'u8', shape, values };
}

/** `count` codes as their places in `levels`, times a scale for each `length` of them. */
function blockwise(codes: Tensor, count: number, bits: number, levels: Tensor): Tensor {
  const isShort = byteSizeOf(codes) < (count * bits) / 8;
  if (isShort || !sameShape(levels.shape, [2 ** bits])) throw misfit(codes, levels);
  return unpacked(asRow(codes), [1, count], { bits, axis: -1, order: 'high-first' }, levels);
}

function scalesOf(layer: Layer, state: Record<string, unknown>): Tensor {
  const stored = layer.need('.absmax');
  if (stored.dtype !== 'u8') return stored;
  const { nested_blocksize: length, nested_offset: offset } = state;
  if (!isCount(length) || typeof offset !== 'number') throw new Undecodable('its state is damaged');
  const codes = blockwise(stored, countOf(stored.shape), 8, layer.need('.nested_quant_map'));
  return scaled(codes, { scales: layer.need('.nested_absmax'), block: [1, length], offset });
}

export const fourBits: Scheme = {
  name: 'bitsandbytes 4-bit',
  mark: /\.(quant_state\.bitsandbytes__\w+|quant_map)$/,
  parts: [
    '',
    '.absmax',
    '.quant_map',
    '.nested_absmax',
    '.nested_quant_map',
    `${STATE}nf4`,
    `${STATE}fp4`,
  ],
  weight: '',
  takes: () => true,
  dequantise(layer) {
    const dtype = layer.part(`${STATE}fp4`) ? 'fp4' : 'nf4';
    const state: Record<string, unknown> = Object(describedBy(layer.need(STATE + dtype)));
    const { shape, blocksize } = state;
    if (!Array.isArray(shape) || shape.length > 8 || !shape.every(isCount) || !isCount(blocksize)) {
      throw new Undecodable('its state is damaged');
    }
    const codes = blockwise(layer.need(''), countOf(shape), 4, layer.need('.quant_map'));
    const flat = scaled(codes, {
      scales: scalesOf(layer, state),
      block: [1, blocksize],
      rounding: ROUNDING,
    });
    return { tensor: reshapedOf(flat, shape), dtype };
  },
};

export const eightBits: Scheme = {
  name: 'bitsandbytes 8-bit',
  mark: /\.SCB$/,
  parts: ['.weight', '.SCB', '.weight_format'],
  weight: '.weight',
  takes: () => true,
  dequantise(layer) {
    const [codes, format] = [layer.need('.weight'), layer.part('.weight_format')];
    if (format && String(describedBy(format)) !== '0') {
      throw new Undecodable('its codes are in a GPU’s tiled order, which is not decoded');
    }
    const values = unpacked(codes, matrixOf(codes, 'i8'), { bits: 8, axis: -1, levels: 'i8' });
    const block = [1, codes.shape[1]!] as const;
    const tensor = scaled(values, {
      scales: layer.need('.SCB'),
      block,
      factor: 1 / 127,
      rounding: INTEGER_ROUNDING,
    });
    return { tensor, dtype: 'int8' };
  },
};
