import { blobOrigin } from '../../bytes/blob';
import { Cursor } from '../../bytes/cursor';
import type { ByteSource } from '../../bytes/source';
import { eachVarint } from '../../encodings/protobuf';
import type { Problem } from '../../model/checkpoint';
import { bytesFor, isDType, type DType } from '../../model/dtypes';
import type { Exact } from '../../model/measurements';
import type { Span } from '../../model/origin';
import { countOf, denseValues, type Values } from '../../model/tensor';
import { formatCount, plural } from '../../model/wording';
import type { OpenContext, TensorDraft } from '../format';
import { groupBy, nameOf } from '../paths';
import { checkedShape, cutOff, isSize, truncations, unknownType, unreadable } from '../stored';
import { mapOf, typeNamed, type Numbers, type TensorProto } from './schema';

const EXTERNAL = 1;

export interface Initializer {
  readonly name: string;
  readonly proto: TensorProto;
}

interface Described {
  readonly tensor: TensorDraft;
  /** The file that holds its values, and where they end in it. */
  readonly external?: { readonly file: string; readonly end: number };
}

const isRun = (numbers: Numbers): numbers is Span => typeof numbers === 'object';

function writerOf(
  view: DataView,
  width: number,
  isFloat: boolean,
): (at: number, value: Exact) => void {
  if (isFloat && width === 4) return (at, value) => view.setFloat32(at, Number(value), true);
  if (isFloat) return (at, value) => view.setFloat64(at, Number(value), true);
  if (width === 8)
    return (at, value) =>
      view.setBigInt64(at, BigInt(Number.isInteger(Number(value)) ? value : 0), true);
  if (width === 4) return (at, value) => view.setInt32(at, Number(value), true);
  if (width === 2) return (at, value) => view.setInt16(at, Number(value), true);
  return (at, value) => view.setInt8(at, Number(value));
}

/** Varints, and floats that are not packed in one run, are laid out afresh. Undefined where their count is wrong. */
async function decoded(
  proto: TensorProto,
  dtype: DType,
  length: number,
  cursor: Cursor,
): Promise<Span | undefined> {
  const { floats, doubles, varints = [] } = proto;
  const parts = floats ?? doubles ?? varints;
  const isFloat = parts !== varints;
  const width = floats ? 4 : doubles ? 8 : Math.min(bytesFor(dtype, 1), 8);
  // Each value takes a byte at the least, which bounds what a false shape can make us allocate.
  if (
    length >
    width * parts.reduce((sum: number, part) => sum + (isRun(part) ? part.length : 1), 0)
  )
    return undefined;
  const bytes = new Uint8Array(length);
  const write = writerOf(new DataView(bytes.buffer), width, isFloat);
  let filled = 0;
  function take(value: Exact): void {
    if (filled + width <= length) write(filled, value);
    filled += width;
  }
  for (const part of parts) {
    if (!isRun(part)) {
      take(part);
      continue;
    }
    cursor.position = part.offset;
    if (!isFloat) await eachVarint(cursor, part.offset + part.length, take);
    else if ((filled += part.length) <= length)
      bytes.set(await cursor.read(part.length), filled - part.length);
  }
  return filled === length
    ? { origin: blobOrigin(new Blob([bytes])), offset: 0, length }
    : undefined;
}

class Describer {
  readonly files = new Map<string, ByteSource | undefined>();
  private readonly cursor: Cursor;

  constructor(
    source: ByteSource,
    private readonly context: OpenContext,
    private readonly isCut: boolean,
  ) {
    this.cursor = new Cursor(source, context);
  }

  async describe({ name, proto }: Initializer): Promise<Described> {
    const [dtype, shape] = [typeNamed(proto.type), checkedShape(proto.dims ?? [], name)];
    const as = (values: Values): TensorDraft => ({ name, dtype, shape, values });
    const external = proto.location?.[0] === EXTERNAL ? mapOf(proto.external) : undefined;
    const file = external?.get('location') ?? '';
    if (external && !this.files.has(file)) this.files.set(file, this.context.sibling(file));
    // Of a type that is not decoded, only the model's own word gives the length.
    const [raw] = proto.raw ?? [];
    const stated =
      raw !== undefined && isRun(raw) ? raw.length : Number(external?.get('length') ?? 0);
    const length = isDType(dtype) ? bytesFor(dtype, countOf(shape)) : stated;
    const placed = (span: Span | undefined): TensorDraft => {
      if (!span && this.isCut) return as(cutOff());
      if (span && span.offset + span.length > span.origin.size) return as(cutOff());
      if (!isDType(dtype)) return as(unknownType(dtype));
      if (span?.length !== length || !isSize(span.offset))
        return as(
          unreadable(
            `Its shape takes ${plural(length, 'byte')}, and the model holds ${span ? formatCount(span.length) : 'another number'}.`,
          ),
        );
      return as(denseValues(dtype, shape, { origin: span.origin, offset: span.offset }));
    };
    if (!external) return { tensor: placed(await this.inline(proto, dtype, length)) };
    const origin = this.files.get(file)?.origin;
    const offset = Number(external.get('offset') ?? 0);
    const tensor = origin
      ? placed({ origin, offset, length: Number(external.get('length') ?? 0) || length })
      : as(unreadable(`It is in ${file}, which is missing.`));
    return { tensor, external: { file, end: offset + length || 0 } };
  }

  private async inline(
    proto: TensorProto,
    dtype: string,
    length: number,
  ): Promise<Span | undefined> {
    const [first, second] = proto.raw ?? proto.floats ?? proto.doubles ?? [];
    if (first !== undefined && isRun(first) && second === undefined) return first;
    const last = proto.varints?.at(-1) ?? 0;
    const isWhole = !isRun(last) || last.offset + last.length <= last.origin.size;
    return isWhole && isDType(dtype) ? decoded(proto, dtype, length, this.cursor) : undefined;
  }
}

/** `missingBytes` are those of the model's own file. */
export async function describeInitializers(
  initializers: readonly Initializer[],
  source: ByteSource,
  context: OpenContext,
  missingBytes: number,
): Promise<{ tensors: TensorDraft[]; problems: Problem[] }> {
  const describer = new Describer(source, context, missingBytes > 0);
  const described: Described[] = [];
  for (const initializer of initializers) described.push(await describer.describe(initializer));
  const problems = [...groupBy(described, ({ external }) => external?.file)].flatMap(
    ([file, group]): Problem[] => {
      const tensors = group.map(({ tensor }) => tensor);
      if (file === undefined) return truncations(tensors, nameOf(context.path), missingBytes);
      const size = describer.files.get(file)?.size;
      const end = group.reduce((most, { external }) => Math.max(most, external?.end ?? 0), 0);
      if (size !== undefined) return truncations(tensors, file, end - size);
      const message = `${file} is missing, and with it ${plural(group.length, 'tensor')} of ${nameOf(context.path)}. Open the two together.`;
      return [{ kind: 'missing-shard', message }];
    },
  );
  return { tensors: described.map(({ tensor }) => tensor), problems };
}
