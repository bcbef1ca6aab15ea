// compressed-tensors' integers, packed into words.
import { fieldAt, isDetailMap, type Detail } from '../../model/detail';
import { describedBy } from './descriptors';
import {
  asScales,
  groupSizeOf,
  INTEGER_ROUNDING,
  isCount,
  matrixOf,
  misfit,
  MXFP4_ROUNDING,
} from './scheme';
import { scaled, Undecodable, unpacked, type Layer, type Scheme, type Weight } from './scheme';

/** What each group of layers in the config says of its weights. */
export function statedOf(layer: Layer, key: string): (Detail | undefined)[] {
  const groups = layer.setting('config_groups');
  return isDetailMap(groups)
    ? [...groups.values()].map((group) => fieldAt(group, 'weights', key))
    : [];
}

function mxfp4Of(layer: Layer): Weight {
  const [codes, scales] = [layer.need('.weight_packed'), layer.need('.weight_scale')];
  if (layer.part('.weight_global_scale')) throw new Undecodable('its NVFP4 codes are not decoded');
  const [rows, bytes] = matrixOf(codes, 'u8');
  const values = unpacked(codes, [rows, bytes * 2], { bits: 4, axis: -1, levels: 'fp4' });
  return {
    tensor: scaled(values, { scales: asScales(scales), block: [1, 32], rounding: MXFP4_ROUNDING }),
    dtype: 'mxfp4',
  };
}

function integersOf(layer: Layer): Weight {
  const [codes, scales] = [layer.need('.weight_packed'), layer.need('.weight_scale')];
  const [rows, words] = matrixOf(codes, 'i32');
  const shape = describedBy(layer.need('.weight_shape'));
  const columns: unknown = Array.isArray(shape) && shape[0] === rows && shape[1];
  if (!isCount(columns)) throw new Undecodable('its stored shape does not fit its codes');
  const stated = statedOf(layer, 'num_bits').filter(isCount);
  const [bits, rival] = [...new Set(stated.length > 0 ? stated : [2, 4, 8])].filter(
    (width) => width <= 8 && Math.ceil((columns * width) / 32) === words,
  );
  if (!bits || rival) throw misfit(codes, scales);

  const isSymmetric = statedOf(layer, 'symmetric');
  const needsZeros = isSymmetric.length > 0 && isSymmetric.every((flag) => flag === false);
  const zeros = needsZeros ? layer.need('.weight_zero_point') : layer.part('.weight_zero_point');
  const groups = layer.part('.weight_g_idx');
  const [scaleRows = 1, count = 1] = scales.shape;
  // Zero points that are packed are offset as the codes are. Early versions left them signed.
  const isPacked = zeros?.dtype === 'i32' && zeros.shape.length === 2;
  if (isPacked && (zeros.shape[0] !== Math.ceil((rows * bits) / 32) || zeros.shape[1] !== count)) {
    throw misfit(codes, zeros);
  }
  const offset = isPacked ? 0 : -(2 ** (bits - 1));
  const tensor = scaled(unpacked(codes, [rows, columns], { bits, axis: -1, offset }), {
    scales,
    zeroPoints: isPacked ? unpacked(zeros, [rows, count], { bits, axis: -2 }) : zeros,
    block: [
      scaleRows === 1 ? rows : 1,
      groups ? 1 : groupSizeOf(columns, count, statedOf(layer, 'group_size')),
    ],
    ...(groups && { groups, groupAxis: -1 }),
    rounding: INTEGER_ROUNDING,
  });
  return { tensor, dtype: `int${bits}` };
}

export const packed: Scheme = {
  name: 'compressed-tensors',
  mark: /\.weight_(packed|shape)$/,
  parts: ['packed', 'scale', 'shape', 'zero_point', 'g_idx', 'global_scale'].map(
    (part) => `.weight_${part}`,
  ),
  weight: '.weight',
  takes: (layer) =>
    (layer.method ?? 'compressed-tensors') === 'compressed-tensors' && !layer.part('.weight'),
  dequantise(layer) {
    const format = layer.setting('format');
    if (typeof format === 'string' && format.startsWith('marlin')) {
      throw new Undecodable(`its “${format}” layout is not decoded`);
    }
    return layer.need('.weight_packed').dtype === 'u8' ? mxfp4Of(layer) : integersOf(layer);
  },
};
