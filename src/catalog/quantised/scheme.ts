// What the schemes of quantisation share. Each makes one weight from the tensors of a layer.
import { derive, reshapedOf } from '../../model/derived';
import type { Detail } from '../../model/detail';
import type { OperationParams } from '../../model/operations';
import { countOf, sameShape, type Shape, type Tensor } from '../../model/tensor';
import { formatShape } from '../../model/wording';

/** Why a layer's tensors make no weight. The message follows the scheme's name. */
export class Undecodable extends Error {}

/** One layer's stored tensors, and the model's settings. */
export interface Layer {
  /** `quant_method`, where a config states one. */
  readonly method?: string;
  setting(...path: string[]): Detail | undefined;
  /** By what follows the layer's name. */
  part(suffix: string): Tensor | undefined;
  /** The same, for one without which there is no weight. */
  need(suffix: string): Tensor;
}

export interface Weight {
  readonly tensor: Tensor;
  /** Of its codes: `int4`, `nf4`. */
  readonly dtype: string;
}

export interface Scheme {
  /** For people: `GPTQ`. */
  readonly name: string;
  /** Matches the end of a part's name. What comes before is the layer's name. */
  readonly mark: RegExp;
  /** What may follow the layer's name in its parts' names. */
  readonly parts: readonly string[];
  /** What follows it in the weight's. */
  readonly weight: string;
  takes(layer: Layer): boolean;
  /** Throws `Undecodable`. */
  dequantise(layer: Layer): Weight;
}

export const misfit = (...parts: readonly Tensor[]): Undecodable =>
  new Undecodable(
    `its parts do not fit together (${parts.map(({ dtype, shape }) => `${dtype} ${formatShape(shape)}`).join(', ')})`,
  );

export const isCount = (value: unknown): value is number =>
  Number.isSafeInteger(value) && Number(value) > 0;

/** The rows and columns of a matrix that is not empty, of one of these types. */
export function matrixOf(part: Tensor, ...dtypes: string[]): [rows: number, columns: number] {
  const [rows, columns, more] = part.shape;
  const fits = more === undefined && (dtypes.length === 0 || dtypes.includes(part.dtype));
  if (!rows || !columns || !fits) throw misfit(part);
  return [rows, columns];
}

/** `shape` counts codes. Padding after them is left out. */
export function unpacked(
  packed: Tensor,
  shape: Shape,
  params: OperationParams['unpack'],
  levels?: Tensor,
): Tensor {
  return derive('unpack', levels ? [packed, levels] : [packed], params, shape);
}

interface Scaling extends Omit<OperationParams['scale'], 'hasZeroPoints'> {
  readonly scales: Tensor;
  readonly zeroPoints?: Tensor;
  readonly groups?: Tensor;
}

/** The scales may have any shape that holds one for each block. */
export function scaled(values: Tensor, { scales, zeroPoints, groups, ...params }: Scaling): Tensor {
  const { shape } = values;
  const blocks = (axis: -2 | -1): number =>
    params.groupAxis === axis
      ? scales.shape.at(axis)!
      : Math.ceil(shape.at(axis)! / params.block.at(axis)!);
  const grid = [...shape.slice(0, -2), blocks(-2), blocks(-1)];
  const long = (sizes: Shape): Shape => sizes.filter((size) => size !== 1);
  const pair = zeroPoints ? [scales, zeroPoints] : [scales];
  for (const part of pair) if (!sameShape(long(part.shape), long(grid))) throw misfit(values, part);
  if (groups && !sameShape(groups.shape, [shape.at(params.groupAxis!)!]))
    throw misfit(values, groups);
  if (countOf(grid) === 0 || !Number.isSafeInteger(countOf(shape))) throw misfit(values, scales);
  const inputs = [...pair.map((part) => reshapedOf(part, grid)), ...(groups ? [groups] : [])];
  return derive('scale', [values, ...inputs], { ...params, hasZeroPoints: pair.length > 1 }, shape);
}

/** The size of the groups that `size` values fall into: one that the config states, or the only even one. */
export function groupSizeOf(size: number, groups: number, stated: readonly unknown[]): number {
  const fitting = stated.filter(isCount).find((length) => Math.ceil(size / length) === groups);
  if (fitting) return fitting;
  if (size % groups === 0) return size / groups;
  throw new Undecodable(`${size} values do not fall into ${groups} groups of a stated size`);
}

/** The nearest integer, of a quotient and a scale that were themselves rounded to 16 bits. */
export const INTEGER_ROUNDING = { step: 0.5, relative: 2 ** -7 };

/** The scale is a power of two, which may leave values up to 8 to be cut to 6. */
export const MXFP4_ROUNDING = { step: 0.25, relative: 0.25 };

/** Scales that are bare exponents may be declared as bytes. */
export function asScales(part: Tensor): Tensor {
  if (part.dtype !== 'u8' || part.shape.length === 0) return part;
  return unpacked(part, part.shape, { bits: 8, axis: -1, levels: 'f8e8m0' });
}
