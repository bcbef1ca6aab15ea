// GPTQ and AWQ, which share their names. Both store a weight transposed.
import { transposedOf } from '../../model/derived';
import {
  groupSizeOf,
  INTEGER_ROUNDING,
  matrixOf,
  misfit,
  scaled,
  Undecodable,
  unpacked,
} from './scheme';
import type { Layer, Scheme } from './scheme';

const NAMES = {
  mark: /\.(qweight|qzeros)$/,
  parts: ['.qweight', '.qzeros', '.scales', '.g_idx'],
  weight: '.weight',
};

const statedGroups = (layer: Layer): unknown[] => [
  layer.setting('group_size'),
  layer.setting('q_group_size'),
];

/** AWQ packs along the outputs, so it has more scales in a row than words. */
const looksLikeAwq = (layer: Layer): boolean =>
  (layer.part('.scales')?.shape[1] ?? 0) > (layer.part('.qweight')?.shape[1] ?? Infinity);

function requireLayout(stated: unknown, known: readonly string[]): string {
  const layout = typeof stated === 'string' ? stated.toLowerCase() : known[0]!;
  if (!known.includes(layout)) throw new Undecodable(`its “${layout}” layout is not decoded`);
  return layout;
}

export const gptq: Scheme = {
  ...NAMES,
  name: 'GPTQ',
  takes: (layer) =>
    layer.method
      ? layer.method === 'gptq'
      : layer.part('.qzeros') !== undefined && !looksLikeAwq(layer),
  dequantise(layer) {
    if (!layer.method)
      throw new Undecodable('only its config tells how its zero points count. Open it with that');
    const stated = layer.setting('is_marlin_format')
      ? 'marlin'
      : (layer.setting('checkpoint_format') ?? layer.setting('format'));
    const layout = requireLayout(stated, ['gptq', 'gptq_v2']);
    const [codes, zeros, scales] = [
      layer.need('.qweight'),
      layer.need('.qzeros'),
      layer.need('.scales'),
    ];
    const groups = layer.setting('desc_act') === true ? layer.need('.g_idx') : layer.part('.g_idx');
    const [[words, outputs], [count, zeroWords]] = [matrixOf(codes, 'i32'), matrixOf(zeros, 'i32')];
    // A layer may have its own number of bits.
    const bits = [2, 3, 4, 8].find((width) => Math.ceil((outputs * width) / 32) === zeroWords);
    const inputs = bits && (groups?.shape[0] ?? (words * 32) / bits);
    if (!bits || !inputs || inputs % 1 !== 0 || Math.ceil((inputs * bits) / 32) !== words)
      throw misfit(codes, zeros);
    const stored = scaled(unpacked(codes, [inputs, outputs], { bits, axis: -2 }), {
      scales,
      zeroPoints: unpacked(zeros, [count, outputs], {
        bits,
        axis: -1,
        offset: layout === 'gptq' ? 1 : 0,
      }),
      block: [groups ? 1 : groupSizeOf(inputs, count, statedGroups(layer)), 1],
      ...(groups && { groups, groupAxis: -2 }),
      rounding: INTEGER_ROUNDING,
    });
    return { tensor: transposedOf(stored), dtype: `int${bits}` };
  },
};

export const awq: Scheme = {
  ...NAMES,
  name: 'AWQ',
  takes: (layer) =>
    layer.method
      ? layer.method === 'awq'
      : looksLikeAwq(layer) && layer.part('.qzeros') !== undefined,
  dequantise(layer) {
    requireLayout(
      layer.setting('backend') === 'llm-awq'
        ? 'llm-awq'
        : (layer.setting('version') ?? layer.setting('format')),
      ['gemm'],
    );
    const [codes, zeros, scales] = [
      layer.need('.qweight'),
      layer.need('.qzeros'),
      layer.need('.scales'),
    ];
    const [[inputs, words], [count, zeroWords]] = [matrixOf(codes, 'i32'), matrixOf(zeros, 'i32')];
    if (zeroWords !== words) throw misfit(codes, zeros);
    const packing = { bits: 4, axis: -1, order: 'even-first' } as const;
    const stored = scaled(unpacked(codes, [inputs, words * 8], packing), {
      scales,
      zeroPoints: unpacked(zeros, [count, words * 8], packing),
      block: [groupSizeOf(inputs, count, statedGroups(layer)), 1],
      rounding: INTEGER_ROUNDING,
    });
    return { tensor: transposedOf(stored), dtype: 'int4' };
  },
};
