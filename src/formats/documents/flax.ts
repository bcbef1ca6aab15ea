// Arrays as `flax.serialization.to_bytes` writes them.
import { joinedOrigin } from '../../bytes/joined';
import { FLAX_ARRAY } from '../../encodings/msgpack';
import {
  childrenOf,
  isFields,
  Named,
  Payload,
  type Fields,
  type Value,
} from '../../encodings/value';
import { ScopeError } from '../../model/errors';
import { typeNamed } from '../numpy-dtypes';
import { isCut, type TensorState } from './records/tensor-state';
import { anything, attempt, bytes, list, size, text, tuple, type Schema } from './schema';

type RawArray = Pick<TensorState, 'shape' | 'dtype' | 'data'>;

function plainArray({ body }: Named): RawArray {
  const [shape, type, data] = tuple(list(size), text, bytes)(body);
  return { shape, dtype: typeNamed(type), data };
}

/** Flax stores a list as a map keyed "0", "1" and so on. */
const numbered =
  <T>(item: Schema<T>): Schema<T[]> =>
  (value) =>
    list(item)(
      isFields(value) ? [...value.keys()].map((_, at) => anything(value.get(`${at}`))) : value,
    );

const isArray = (value: Value | undefined): value is Named =>
  value instanceof Named && value.name === FLAX_ARRAY;

export const holdsFlaxArrays = (value: Value): boolean =>
  isArray(value) || childrenOf(value).some(holdsFlaxArrays);

/** An array over 1 GiB is cut into flat chunks. */
function chunkedArray(fields: Fields): RawArray {
  const chunks = numbered(anything)(fields.get('chunks')).map((chunk) =>
    isArray(chunk) ? plainArray(chunk) : undefined,
  );
  const dtype = chunks[0]?.dtype ?? 'u8';
  const spans = chunks.map((chunk) => {
    if (chunk?.data instanceof Payload && chunk.dtype === dtype) return chunk.data.span;
    throw new ScopeError('malformed', 'The chunks of one of its arrays do not fit together.');
  });
  const origin = joinedOrigin(spans);
  const cut = chunks.map((chunk) => chunk?.data).find(isCut);
  const data = cut ?? new Payload({ origin, offset: 0, length: origin.size }, new Uint8Array(0));
  return { shape: numbered(size)(fields.get('shape')), dtype, data };
}

/** Undefined for a value that is no array. */
export function flaxArray(value: Value, name: string): RawArray | undefined {
  const isChunked = isFields(value) && value.has('__msgpack_chunked_array__');
  if (!isChunked && !isArray(value)) return undefined;
  const array = attempt(() => (isFields(value) ? chunkedArray(value) : plainArray(value)));
  if (array) return array;
  throw new ScopeError('malformed', `The Flax array “${name}” is damaged.`);
}
