// The order of a checkpoint's tensors: that of the model, as far as it can be told.
import { sort } from 'd3';
import type { Tensor } from '../model/tensor';
import { naturalOrder } from '../model/wording';
import type { CheckpointDraft } from '../formats/format';

const EMBEDDING = /^(\w+\.){0,2}(wte|wpe|token_embd|embed_tokens|(tok_|word_)?embeddings?)\./;
const HEAD = /^(lm_head|head|classifier|output)\./;

/** By name, but for the embeddings and the head, which the alphabet puts at the wrong ends. */
export function inLikelyOrder(tensors: Iterable<Tensor>): Tensor[] {
  const byName = [...tensors].sort((a, b) => naturalOrder(a.name, b.name));
  return sort(byName, ({ name }) => (EMBEDDING.test(name) ? 0 : HEAD.test(name) ? 2 : 1));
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
