// Weights in their true shape, a byte a value, with a scale for all, for each row or for each block.
import { isDetailList } from '../../model/detail';
import { precisionOf, type DType } from '../../model/dtypes';
import { countOf, type Tensor } from '../../model/tensor';
import { statedOf } from './packed';
import {
  asScales,
  INTEGER_ROUNDING,
  isCount,
  misfit,
  scaled,
  Undecodable,
  unpacked,
} from './scheme';
import type { Layer, Scheme, Weight } from './scheme';

const METHODS = /^(fp8|fbgemm_fp8|compressed-tensors|modelopt|quark)$/;

/** Blocks at the edges may be short, so without a config only a power of two can be told. */
function blockOf(layer: Layer, codes: Tensor, scales: Tensor): [number, number] {
  const [rows, columns] = codes.shape.slice(-2) as [number, number];
  const perMatrix = countOf(scales.shape) / countOf(codes.shape.slice(0, -2));
  if (perMatrix === 1) return [rows, columns];
  if (scales.shape.length < codes.shape.length) return [1, columns];
  const stated = [layer.setting('weight_block_size'), ...statedOf(layer, 'block_structure')].filter(
    isDetailList,
  );
  const groups = statedOf(layer, 'group_size');
  function lengthAlong(axis: -2 | -1): number {
    const [size, count] = [codes.shape.at(axis)!, scales.shape.at(axis)!];
    if (count === 1 || count === size) return size / count;
    const known = [...stated.map((block) => block.at(axis)), ...groups].filter(isCount);
    const lengths = known.length > 0 ? known : [2 ** Math.ceil(Math.log2(size / count))];
    const length = lengths.find((one) => Math.ceil(size / one) === count);
    if (!length) throw misfit(codes, scales);
    return length;
  }
  return [lengthAlong(-2), lengthAlong(-1)];
}

function dequantise(
  layer: Layer,
  codes: Tensor,
  scaleNames: readonly string[],
  zeros?: Tensor,
): Weight {
  const scales = scaleNames.map((name) => layer.part(name)).find(Boolean);
  if (!scales) throw new Undecodable('its scales are not among the open files');
  if (countOf(codes.shape) === 0 || countOf(scales.shape) === 0) throw misfit(codes, scales);
  const { relative, absolute } = precisionOf(codes.dtype);
  const groups = layer.part('.weight_g_idx');
  const tensor = scaled(
    unpacked(codes, codes.shape, { bits: 8, axis: -1, levels: codes.dtype as DType }),
    {
      scales: asScales(scales),
      zeroPoints: zeros,
      block: groups ? [1, 1] : blockOf(layer, codes, scales),
      ...(groups && { groups, groupAxis: -1 }),
      rounding:
        relative > 0
          ? { step: absolute, relative: relative + INTEGER_ROUNDING.relative }
          : INTEGER_ROUNDING,
    },
  );
  return { tensor, dtype: relative > 0 ? 'fp8' : 'int8' };
}

export const isFp8 = (part: Tensor | undefined): boolean =>
  part !== undefined && /^f8e[45]/.test(part.dtype) && part.shape.length > 1;

const isOwnMethod = ({ method = 'fp8' }: Layer): boolean => METHODS.test(method);

const SCALES = ['.weight_scale_inv', '.weight_scale', '.scale_weight', '.qscale_weight', '.scale'];
const LAYER = {
  mark: /\.(weight_scale(_inv)?|q?scale_weight|scale)$/,
  parts: ['.weight', ...SCALES, '.weight_zero_point', '.weight_g_idx'],
  weight: '.weight',
  dequantise: (layer: Layer) =>
    dequantise(layer, layer.need('.weight'), SCALES, layer.part('.weight_zero_point')),
};

export const fp8: Scheme = {
  ...LAYER,
  name: 'FP8',
  takes: (layer) => isOwnMethod(layer) && isFp8(layer.part('.weight')),
};

export const int8: Scheme = {
  ...LAYER,
  name: 'compressed-tensors',
  takes(layer) {
    const codes = layer.part('.weight');
    const isOwn =
      layer.method === 'compressed-tensors' || (!layer.method && layer.part('.weight_scale'));
    return Boolean(isOwn) && codes?.dtype === 'i8' && codes.shape.length === 2;
  },
};

/** The experts of a layer as one tensor, which has no `.weight` to its name. */
export const fp8Experts: Scheme = {
  name: 'FP8',
  mark: /_scale(_inv)?$/,
  parts: ['', '_scale_inv', '_scale'],
  weight: '',
  takes: (layer) => isOwnMethod(layer) && isFp8(layer.part('')),
  dequantise: (layer) => dequantise(layer, layer.need(''), ['_scale_inv', '_scale']),
};
