// The order of a checkpoint's tensors: that of the model, as far as it can be told.
import type { Tensor } from '../model/tensor';
import { naturalOrder } from '../model/wording';
import type { CheckpointDraft } from '../formats/format';
import { recognise } from './architecture/architecture';
import { moduleTree, type Module } from './architecture/modules';

/** Where modules stand among their siblings, in the order of the list. `0` stands for all others. */
const PLACES = [
  /^(wte|token_embd|embed_tokens|(tok_|word_)embeddings?|shared|stem|conv_stem)$/,
  /emb|^(wpe|cls_token)$/,
  /^encoder$/,
  /^(self_?)?att(n|ention)/,
  /^(q|query|wq|q_\w+)$/,
  /^(k|key|wk|k_\w+)$/,
  /^(v|value|wv|v_\w+)$/,
  0,
  /^decoder$/,
  /^(mlp|ffn|feed_forward|fc\d?)$/,
  /^(final_\w*norm|ln_f|norm_f|(output|layer)_?norm)$/,
  /^pooler$/,
  /^(lm_head|heads?|classifier|output|score|cls)$/,
] as const;

const ANY_PLACE = new RegExp(PLACES.flatMap((it) => (it === 0 ? [] : it.source)).join('|'));

function placeOf(key: string): number {
  const isPlaced = ANY_PLACE.test(key);
  return PLACES.findIndex((pattern) => (pattern === 0 ? !isPlaced : isPlaced && pattern.test(key)));
}

/** `bn1` follows `conv1`. */
const sortKey = (key: string): string => key.replace(/^bn(\d+)$/, 'conv$1_bn');

function collect({ tensor, children }: Module, found: Tensor[]): Tensor[] {
  if (tensor) found.push(tensor);
  if (children.size <= 1) {
    for (const child of children.values()) collect(child, found);
    return found;
  }
  const keyed = [...children].map(([key, child]) => ({
    key: sortKey(key),
    place: placeOf(key),
    child,
  }));
  keyed.sort((a, b) => a.place - b.place || naturalOrder(a.key, b.key));
  for (const { child } of keyed) collect(child, found);
  return found;
}

function sorted(tensors: readonly Tensor[]): Tensor[] {
  const byName = collect(moduleTree(tensors), []);
  // Whether a NeoX is parallel makes no difference to its order.
  const { partOf } = recognise(byName, { parallel: true });
  if (partOf.size === 0) return byName;
  // A buffer such as GPT-2's mask goes with the weight of its module that follows it.
  const buffers = new Map<Tensor, Tensor>();
  for (const [at, tensor] of byName.entries()) {
    const [next, module] = [byName[at + 1], tensor.name.replace(/[^./]*$/, '')];
    if (!partOf.has(tensor) && partOf.get(next!)?.block && next!.name.startsWith(module))
      buffers.set(next!, tensor);
  }
  const moved = new Set(buffers.values());
  const flowing = partOf.keys();
  return byName.flatMap((tensor) => {
    if (!partOf.has(tensor)) return moved.has(tensor) ? [] : tensor;
    const weight = flowing.next().value!;
    return buffers.has(weight) ? [buffers.get(weight)!, weight] : weight;
  });
}

/** The checkpoints of a run repeat their listing, so its order is worked out once. */
const orders = new Map<string, Uint32Array>();
const MOST_KEPT_CHARACTERS = 2 ** 25;
let keptCharacters = 0;

/** As the data flows in a known family, and else by the usual places of modules, then by name. */
export function inLikelyOrder(unordered: Iterable<Tensor>): Tensor[] {
  const tensors = [...unordered];
  const listing = tensors
    .map((it) => `${it.name}\0${it.role}${it.dtype}${it.shape.join()}`)
    .join('\0');
  const known = orders.get(listing);
  if (known) return Array.from(known, (place) => tensors[place]!);
  const ordered = sorted(tensors);
  if ((keptCharacters += listing.length) > MOST_KEPT_CHARACTERS) {
    orders.clear();
    keptCharacters = listing.length;
  }
  const places = new Map(tensors.map((tensor, place) => [tensor, place]));
  orders.set(
    listing,
    Uint32Array.from(ordered, (tensor) => places.get(tensor)!),
  );
  return ordered;
}

const NUMBERS = /(\d+)/;

/** Whether `layers.2` follows `layers.10` anywhere, as where names were sorted by their letters. */
function isSortedAsText(tensors: readonly Tensor[]): boolean {
  return tensors.some(({ name }, at) => {
    const before = tensors[at - 1]?.name ?? '';
    if (before > name) return false;
    const [theirs, own] = [before.split(NUMBERS), name.split(NUMBERS)];
    const fork = own.findIndex((part, place) => part !== theirs[place]);
    return fork % 2 === 1 && Number(theirs[fork]) > Number(own[fork]);
  });
}

/** Whether the draft's own order, that of its graph or of its model, can be trusted. */
export function keepsOrder(
  { graph, execution, isInModelOrder }: CheckpointDraft,
  tensors: Tensor[],
): boolean {
  return Boolean(execution || ((graph || isInModelOrder) && !isSortedAsText(tensors)));
}
