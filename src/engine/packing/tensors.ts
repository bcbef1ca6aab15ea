// Lists of tensors as columns. Cloning them as objects takes longer than parsing their file, and the
// objects that come out share nothing.
import type { DType } from '../../model/dtypes';
import type { Origin } from '../../model/origin';
import type { Piece, Role, Shape, Tensor, Values } from '../../model/tensor';

/** What many tensors of a file have in common. */
interface Kind {
  readonly dtype: DType;
  readonly shape: Shape;
  readonly start: Piece['start'];
  readonly role: Role;
  readonly origin: Origin;
}

export interface PackedTensors {
  readonly ids: string;
  readonly names: string;
  readonly offsets: Float64Array;
  /** A place in `kinds`, or −1 for the next of `others`. */
  readonly kindAt: Int32Array;
  readonly kinds: readonly Kind[];
  readonly others: readonly Tensor[];
}

const SEPARATOR = '\0';

/**
 * One row-major run of bytes, in a third of the memory. `values` is made on demand, and is an own
 * property so that spreading or cloning it gives an ordinary tensor.
 */
export class CompactTensor implements Tensor {
  static readonly #values: PropertyDescriptor = {
    enumerable: true,
    get(this: CompactTensor): Values {
      const { dtype, shape, start, origin } = this.#kind;
      return { kind: 'dense', dtype, pieces: [{ origin, offset: this.#offset, start, shape }] };
    },
  };

  readonly dtype: string;
  readonly shape: Shape;
  readonly role: Role;
  declare readonly values: Values;
  readonly #kind: Kind;
  readonly #offset: number;

  constructor(
    readonly id: string,
    readonly name: string,
    kind: Kind,
    offset: number,
  ) {
    this.dtype = kind.dtype;
    this.shape = kind.shape;
    this.role = kind.role;
    this.#kind = kind;
    this.#offset = offset;
    Object.defineProperty(this, 'values', CompactTensor.#values);
  }
}

function hasOnly(object: object, count: number): boolean {
  let left = count;
  for (const name in object) if (object[name as keyof object] !== undefined) left--;
  return left === 0;
}

/** Undefined for a tensor that has more to say than the columns hold. */
function placeOf(tensor: Tensor): Piece | undefined {
  const { id, name, dtype, values } = tensor;
  if (values.kind !== 'dense' || values.dtype !== dtype || values.pieces.length !== 1) return;
  const piece = values.pieces[0]!;
  const isBare = hasOnly(tensor, 6) && hasOnly(values, 3) && hasOnly(piece, 4);
  return isBare && !name.includes(SEPARATOR) && !id.includes(SEPARATOR) ? piece : undefined;
}

export function packTensors(tensors: readonly Tensor[]): PackedTensors {
  const [ids, names, kinds, others]: [string[], string[], Kind[], Tensor[]] = [[], [], [], []];
  const offsets = new Float64Array(tensors.length);
  const kindAt = new Int32Array(tensors.length).fill(-1);
  const latest = new Map<string, number>();
  for (const [at, tensor] of tensors.entries()) {
    const place = placeOf(tensor);
    if (!place) {
      others.push(tensor);
      continue;
    }
    const { id, name, dtype, shape, role } = tensor;
    const key = `${dtype} ${role} ${shape.join()}`;
    const { origin, start } = place;
    if (kinds[latest.get(key) ?? -1]?.origin !== origin)
      latest.set(key, kinds.push({ dtype: dtype as DType, shape, start, role, origin }) - 1);
    kindAt[at] = latest.get(key)!;
    offsets[at] = place.offset;
    ids.push(id);
    names.push(name);
  }
  return { ids: ids.join(SEPARATOR), names: names.join(SEPARATOR), offsets, kindAt, kinds, others };
}

/** The lists that one unpacker gives share their names, as a run repeats them in each checkpoint. */
export function tensorUnpacker(): (packed: PackedTensors) => Tensor[] {
  const known = new Map<string, string[]>();
  return (packed) => {
    const { offsets, kindAt, kinds, others } = packed;
    if (!known.has(packed.names)) known.set(packed.names, packed.names.split(SEPARATOR));
    const [ids, names] = [packed.ids.split(SEPARATOR), known.get(packed.names)!];
    let other = 0;
    return Array.from(kindAt, (kind, at) =>
      kind < 0
        ? others[other++]!
        : new CompactTensor(ids[at - other]!, names[at - other]!, kinds[kind]!, offsets[at]!),
    );
  };
}
