import type { Detail } from '../../model/detail';
import { bytesFor, isDType } from '../../model/dtypes';
import { formatCount, formatShape } from '../../model/wording';
import { scalarFrom, shortestF32 } from '../progress';
import { typeNamed, type Attribute, type Numbers, type TensorProto } from './schema';

const SHOWN_VALUES = 64;
/** `AttributeType` from `FLOATS` on. */
const FIRST_LIST_TYPE = 6;

const countIn = ({ dims = [] }: TensorProto): number =>
  dims.reduce((count: number, size) => count * Number(size), 1);

const [FLOAT, INT64] = [1, 7];

/**
 * The tensors that an attribute holds. Its plain numbers are settings, unless `isValue` says that they
 * are what a node computes with, or they are a list such as a linear model's coefficients.
 */
export function tensorsIn(attribute: Attribute, isValue: boolean): TensorProto[] {
  const { floats, integers, tensors = [], type: [type = 0] = [] } = attribute;
  const isList = type >= FIRST_LIST_TYPE;
  if (floats && (isValue || isList)) {
    const count = floats.reduce(
      (sum: number, part) => sum + (typeof part === 'object' ? part.length / 4 : 1),
      0,
    );
    return [{ type: [FLOAT], dims: isList ? [Math.floor(count)] : [], floats }];
  }
  if (integers && (isValue || integers.length > SHOWN_VALUES))
    return [{ type: [INT64], dims: isList ? [integers.length] : [], varints: integers }];
  return tensors.filter((tensor) => typeNamed(tensor.type) !== 'string');
}

function numbersIn(parts: readonly Numbers[], dtype: string): Detail[] {
  const numbers = parts.flatMap((part) => {
    if (typeof part !== 'object') return part;
    const { content } = part;
    if (!content || !isDType(dtype)) return [];
    const width = bytesFor(dtype, 1);
    return Array.from(
      { length: content.length / width },
      (_, index) =>
        scalarFrom(
          content.subarray(index * width, (index + 1) * width),
          dtype === 'bool' ? 'u8' : dtype,
        ) ?? [],
    ).flat();
  });
  return dtype === 'f32' ? numbers.map((value) => shortestF32(Number(value))) : numbers;
}

function tensorDetail(tensor: TensorProto): Detail {
  const dtype = typeNamed(tensor.type);
  const values =
    countIn(tensor) > SHOWN_VALUES
      ? []
      : numbersIn(tensor.raw ?? tensor.floats ?? tensor.doubles ?? [], dtype);
  if (values.length !== countIn(tensor))
    return `${dtype} ${formatShape((tensor.dims ?? []).map(Number))}`;
  return tensor.dims ? values : (values[0] ?? null);
}

export function attributeDetail({
  floats = [],
  integers = [],
  texts = [],
  tensors = [],
  type,
}: Attribute): Detail {
  const values = [...numbersIn(floats, 'f32'), ...integers, ...texts, ...tensors.map(tensorDetail)];
  if (values.length > SHOWN_VALUES)
    return [
      ...values.slice(0, SHOWN_VALUES),
      `… ${formatCount(values.length - SHOWN_VALUES)} more`,
    ];
  const isList = values.length > 1 || Number(type?.[0]) >= FIRST_LIST_TYPE;
  // A writer may leave out a number that is zero.
  return isList ? values : (values[0] ?? 0);
}
