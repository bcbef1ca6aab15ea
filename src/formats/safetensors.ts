import { textOf, uint64At, viewOf } from '../bytes/view';
import { jsonExtent } from '../encodings/json-extent';
import type { Problem } from '../model/checkpoint';
import type { Detail } from '../model/detail';
import { bytesFor, isDType } from '../model/dtypes';
import { ScopeError } from '../model/errors';
import { checkLimit, LIMITS } from '../model/limits';
import type { Origin } from '../model/origin';
import { countOf, denseValues } from '../model/tensor';
import { formatCount, plural } from '../model/wording';
import type { Opener, TensorDraft } from './format';
import { nameOf } from './paths';
import { progressFrom } from './progress';
import { hasKey } from './registry';
import { checkedShape, cutOff, isSize, truncations, unknownType, unreadable } from './stored';

interface Entry {
  readonly dtype: string;
  readonly shape: unknown;
  readonly data_offsets: readonly [number, number];
}

function isEntry(entry: unknown): entry is Entry {
  const { dtype, data_offsets: range } = Object(entry) as Record<string, unknown>;
  return typeof dtype === 'string' && Array.isArray(range) && isSize(range[0]) && isSize(range[1]);
}

const METADATA = '__metadata__';

/** The entry of a tensor with a few axes takes no more. */
const VALUES_PER_ENTRY = 12;

function parseHeader(bytes: Uint8Array): Record<string, unknown> {
  const { entries, values } = jsonExtent(bytes);
  // Its metadata is one entry more, which matters only at the limit.
  checkLimit(
    'tensors',
    entries - Number(entries === LIMITS.tensors.max + 1 && hasKey(bytes, METADATA)),
  );
  checkLimit('documentValues', values - entries * VALUES_PER_ENTRY);
  try {
    return JSON.parse(textOf(bytes.subarray(0, bytes.lastIndexOf(0x7d) + 1)));
  } catch {
    throw new ScopeError('malformed', 'Its safetensors header is damaged: it is not valid JSON.');
  }
}

function describe(name: string, entry: Entry, origin: Origin, dataStart: number): TensorDraft {
  const shape = checkedShape(entry.shape, name);
  const dtype = entry.dtype.toLowerCase().replace('_', '');
  const [begin, end] = entry.data_offsets;
  const isCut = end > begin && dataStart + end > origin.size;
  if (!isDType(dtype))
    return { name, dtype, shape, values: isCut ? cutOff() : unknownType(entry.dtype) };
  const needed = bytesFor(dtype, countOf(shape));
  if (end - begin !== needed) {
    const reason = `Its shape takes ${plural(needed, 'byte')}, and the header gives it ${formatCount(end - begin)}.`;
    return { name, dtype, shape, values: unreadable(reason) };
  }
  const values = isCut
    ? cutOff()
    : denseValues(dtype, shape, { origin, offset: needed > 0 ? dataStart + begin : 0 });
  return { name, dtype, shape, values };
}

/** The library refuses such a file, and a download that was resumed wrongly has its values shifted. */
function extraBytes(file: string, count: number): Problem[] {
  const message = `${file} is ${plural(count, 'byte')} longer than its header says. The safetensors library refuses such a file, and if a download was resumed at the wrong place, its values have shifted. Download or save it again.`;
  return count > 0 ? [{ kind: 'extra-bytes', message }] : [];
}

export const open: Opener = async (source, { path, signal }) => {
  const headerBytes = uint64At(viewOf(await source.read(0, 8, signal)), 0);
  const dataStart = 8 + headerBytes;
  if (dataStart > source.size) {
    throw new ScopeError(
      'truncated',
      `Its header claims a length of ${plural(headerBytes, 'byte')} in a file of ${formatCount(source.size)}, so it is truncated or damaged. Download or save it again.`,
    );
  }
  checkLimit('headerBytes', headerBytes);
  const header = parseHeader(await source.read(8, headerBytes, signal));
  const tensors: TensorDraft[] = [];
  let dataBytes = 0;
  for (const name in header) {
    const entry = header[name];
    if (name === METADATA) continue;
    if (!isEntry(entry))
      throw new ScopeError('malformed', `Its header gives “${name}” no dtype or no offsets.`);
    tensors.push(describe(name, entry, source.origin, dataStart));
    dataBytes = Math.max(dataBytes, entry.data_offsets[1]);
  }
  const details = new Map<string, Detail>(
    Object.entries(Object(header.__metadata__)).map(([key, value]) => [
      key,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
  );
  const [file, missingBytes] = [nameOf(path), dataStart + dataBytes - source.size];
  const problems = [
    ...truncations(tensors, file, missingBytes),
    ...extraBytes(file, -missingBytes),
  ];
  const progress = await progressFrom(details, tensors, signal);
  return { format: 'safetensors', checkpoints: [{ tensors, details, problems, ...progress }] };
};
