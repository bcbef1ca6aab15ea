// Parts a pickled value into its tensors, by name, and all the rest.
import {
  attributesOf,
  isDict,
  listOf,
  nameOf,
  PERSISTENT_ID,
  PyBytes,
  PyObject,
  type Py,
  type PyDict,
} from '../../encodings/pickle-values';
import { isDetailMap, type Detail, type DetailMap } from '../../model/detail';
import { checkLimit } from '../../model/limits';
import { formatShape, plural } from '../../model/wording';
import {
  byteCountOf,
  numpyScalarOf,
  pickledTensorOf,
  sparseLayoutOf,
  unwrapped,
  type NamedTensor,
} from './pickled-tensors';
import type { Share } from '../format';
import { distributedTensorOf } from './dtensor';
import { mayHoldValues, type Passed } from './unread';

/** Whether an attribute of a TorchScript class is in its `state_dict()`. */
export type ScriptState = (className: string, attribute: string) => boolean;

/** Undefined for a value that holds nothing but tensors. */
type Rest = Detail | undefined;

const CLASS_KEY = '(class)';
const CHARACTERS_PER_OBJECT = 64;
/** About what it takes to pickle one. */
const OBJECTS_PER_TENSOR = 30;

const SPARSE_PARTS: Record<string, readonly string[]> = {
  coo: ['indices', 'values'],
  csr: ['crow_indices', 'col_indices', 'values'],
  bsr: ['crow_indices', 'col_indices', 'values'],
  csc: ['ccol_indices', 'row_indices', 'values'],
  bsc: ['ccol_indices', 'row_indices', 'values'],
};

const isPlain = (value: Py): value is null | boolean | number | bigint | string =>
  value === null || typeof value !== 'object';

/** As Python's `str` gives it, near enough. */
function keyText(key: Py, depth = 0): string {
  if (key === null) return 'None';
  if (typeof key === 'boolean') return key ? 'True' : 'False';
  if (isPlain(key)) return depth > 0 ? String(key).slice(0, 500) : String(key);
  if (key instanceof PyBytes) return new TextDecoder().decode(key.content);
  const parts = key instanceof PyObject ? key.args : listOf(key);
  const inner = depth < 2 ? parts?.slice(0, 16).map((part) => keyText(part, depth + 1)) : ['…'];
  return nameOf(key) + (inner ? `(${inner.join(', ')})` : '');
}

const childOf = (path: string, key: string, separator = '/'): string =>
  path === '' ? key : path + separator + key;

/** The attributes of a compiled or an fx module, which are pickled as calls that build them again. */
function rebuiltModuleOf(callee: string, [first = null]: readonly Py[]): PyDict | undefined {
  if (callee.endsWith('.OptimizedModule'))
    return new Map([['_modules', new Map([['_orig_mod', first]])]]);
  return isDict(first) && isDict(first.get('_modules')) ? first : undefined;
}

class Walker {
  readonly tensors: NamedTensor[] = [];
  readonly passed: Passed[] = [];
  private readonly open = new Set<Py>();
  /** Values already walked that need not be again, with the visits that each stands for. */
  private readonly known = new Map<Py, { rest: Rest; visits: number }>();
  private visits = 0;
  private moduleDepth = 0;

  constructor(private readonly scriptState?: ScriptState) {}

  visit(value: Py, path: string): Rest {
    this.spend(typeof value === 'string' ? 1 + value.length / CHARACTERS_PER_OBJECT : 1);
    if (isPlain(value)) return value;
    const bytes = byteCountOf(value);
    if (bytes !== undefined) {
      if (mayHoldValues(value)) this.passed.push({ name: path, value });
      return plural(bytes, 'byte');
    }
    if (this.open.has(value)) return '(refers back to what holds it)';
    const known = this.known.get(value);
    if (known) {
      this.spend(known.visits);
      return known.rest;
    }
    checkLimit('nesting', this.open.add(value).size);
    const [visitsBefore, tensorsBefore] = [this.visits, this.tensors.length];
    const rest = this.container(value as Exclude<typeof value, PyBytes>, path);
    this.open.delete(value);
    if (this.tensors.length === tensorsBefore)
      this.known.set(value, { rest, visits: this.visits - visitsBefore });
    return rest;
  }

  /** A pickle can name one value many times, so its size says little of what it expands to. */
  private spend(visits: number): void {
    checkLimit('pickleObjects', (this.visits += visits));
  }

  private container(value: Py[] | PyDict | PyObject, path: string): Rest {
    if (value instanceof PyObject) return this.object(value, path);
    if (isDict(value)) return this.dict(value, path);
    const passedBefore = this.passed.length;
    const rests = value.map((item, index) =>
      this.visit(item, isPlain(item) ? path : childOf(path, String(index))),
    );
    if (mayHoldValues(value)) {
      // Rows of numbers are one thing, and not one for each row.
      this.passed.length = passedBefore;
      this.passed.push({ name: path, value });
    }
    if (!rests.includes(undefined)) return rests as Detail[];
    return rests.every((rest) => rest === undefined)
      ? undefined
      : rests.map((rest) => (rest === undefined ? '(tensor)' : rest));
  }

  private dict(dict: Iterable<[Py, Py]>, path: string, separator?: string): DetailMap | undefined {
    const rests = new Map<string, Detail>();
    const tensorsBefore = this.tensors.length;
    for (const [key, item] of dict) {
      const text = keyText(key);
      this.spend(text.length / CHARACTERS_PER_OBJECT);
      const rest = this.visit(item, childOf(path, text, separator));
      if (rest !== undefined) rests.set(text, rest);
    }
    return rests.size === 0 && this.tensors.length > tensorsBefore ? undefined : rests;
  }

  private object(object: PyObject, path: string): Rest {
    const inner = unwrapped(object);
    const distributed = distributedTensorOf(object, path);
    if (distributed) return this.distributed(distributed, inner, path);
    if (inner !== object) return this.visit(inner, path);
    const tensor = pickledTensorOf(object, path);
    if (tensor) {
      const copied =
        typeof tensor.storage === 'object' && tensor.isCopy ? tensor.storage.length : 0;
      this.spend(OBJECTS_PER_TENSOR + (path.length + copied) / CHARACTERS_PER_OBJECT);
      this.tensors.push({ name: path, ...tensor });
      return undefined;
    }
    const { name, args, state, entries, items } = object;
    if (!args) return name;
    if (name === PERSISTENT_ID) this.passed.push({ name: path, value: object });
    if (name === 'torch._utils._rebuild_sparse_tensor') return this.sparse(args, path);
    if (name.endsWith('multiarray._reconstruct')) return this.objectArray(listOf(state), path);
    const scalar = numpyScalarOf(object);
    if (scalar !== undefined) return scalar;
    const attributes = rebuiltModuleOf(name, args) ?? attributesOf(object);
    if (attributes && (name.startsWith('__torch__.') || isDict(attributes.get('_modules'))))
      return this.module(name, attributes, path);
    if (state === null && !entries && !items && args.length <= 16 && args.every(isPlain))
      return this.visit(keyText(object), path);
    // A dict with attribute access, such as an EasyDict, holds each item twice.
    const fields: PyDict = new Map([...(attributes ?? []), ...(entries ?? [])]);
    const positional = items ?? (fields.size === 0 && state === null ? args : []);
    // A Map holds no more than 2^24 entries.
    this.spend(positional.length * 2);
    positional.forEach((item, index) => fields.set(index, item));
    if (positional !== args && args.length > 0) fields.set('args', [...args]);
    if (!attributes && state !== null) fields.set('state', state);
    const rest = new Map([[CLASS_KEY, name], ...(this.dict(fields, path) ?? [])]);
    // Objects that refer to each other could be reached by countless paths.
    if (attributes && !entries) this.known.set(object, { rest, visits: 0 });
    return rest;
  }

  /** By itself a rank's part keeps a name that says so. The ranks' files together make the whole. */
  private distributed(
    { share, local }: { share: Share; local?: Py },
    attributes: Py,
    path: string,
  ): Rest {
    const first = this.tensors.length;
    const rest = local
      ? this.visit(local, childOf(path, '_local_tensor'))
      : this.visit(attributes, path);
    for (let at = first; at < this.tensors.length; at++)
      this.tensors[at] = { ...this.tensors[at]!, share };
    return rest;
  }

  /** `np.save` wraps a dict in an array without axes. */
  private objectArray([, shape, , , items]: Py[], path: string): Rest {
    return this.visit((listOf(shape).length === 0 ? listOf(items)[0] : items) ?? null, path);
  }

  private sparse([layout, data]: readonly Py[], path: string): Rest {
    const kind = sparseLayoutOf(layout);
    const [names = [], parts] = [SPARSE_PARTS[kind], listOf(data)];
    names.forEach((name, index) => this.visit(parts[index] ?? null, childOf(path, name)));
    const sizes = listOf(parts[names.length]);
    checkLimit('axes', sizes.length);
    const shape = sizes.map((size) => keyText(size, 1));
    return `A sparse ${kind.toUpperCase()} tensor of ${formatShape(shape)}, listed as its ${names.join(', ')}`;
  }

  /** Names its tensors as `state_dict()` does: with dots, and without those that are not state. */
  private module(className: string, attributes: PyDict, path: string): Rest {
    for (const value of attributes.values())
      this.spend(1 + (isDict(value) ? value.size : listOf(value).length));
    const isScript = className.startsWith('__torch__.');
    const transient = new Set(listOf(attributes.get('_non_persistent_buffers_set')));
    const separator = this.moduleDepth++ === 0 ? '/' : '.';
    const keep = (isKept: boolean, key: Py, value: Py): [Py, Py][] => {
      if (!isKept && !isPlain(value))
        this.passed.push({
          name: childOf(path, keyText(key), separator),
          value,
          isAttribute: true,
        });
      return isKept ? [[key, value]] : [];
    };
    const members = [...attributes].flatMap(([key, value]): [Py, Py][] => {
      if (key === '_parameters' || key === '_buffers' || key === '_modules')
        return [...(isDict(value) ? value : [])].flatMap(([name, member]) =>
          keep(!transient.has(name), name, member),
        );
      const name = keyText(key);
      const isState =
        isScript && (nameOf(value).startsWith('__torch__.') || this.scriptState?.(className, name));
      const isSetting = (Array.isArray(value) ? value : [value]).every(isPlain) && name[0] !== '_';
      // A quantised module keeps its weights packed in such objects.
      const isPacked = name === '_packed_params' || nameOf(value) === 'torch.ScriptObject';
      return keep(isState || isSetting || isPacked, key, value);
    });
    const rest = this.dict(members, path, separator);
    this.moduleDepth--;
    return new Map([[CLASS_KEY, className], ...(rest ?? [])]);
  }
}

export function walk(
  root: Py,
  scriptState?: ScriptState,
): { tensors: NamedTensor[]; details: DetailMap; passed: Passed[] } {
  const walker = new Walker(scriptState);
  const rest = walker.visit(root, '');
  const details = isDetailMap(rest) ? rest : new Map(rest === undefined ? [] : [['value', rest]]);
  return { tensors: walker.tensors, details, passed: walker.passed };
}
