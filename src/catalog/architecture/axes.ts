// What the indices along a weight's axes stand for: tokens, heads, experts, or parts of a fused one.
import type { Band, Meaning, Meanings } from '../../model/axes';
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import { isVocabulary } from '../../model/classes';
import type { Tensor } from '../../model/tensor';
import { architectureOf, type Architecture } from './architecture';

/** Outside of the known families, these names mean the same in every library. */
const COMMON_ROLES = [
  ['q', /[./](q_proj|query|wq|attn_q)[./](weight|bias)$/],
  ['k', /[./](k_proj|key|wk|attn_k)[./](weight|bias)$/],
  ['v', /[./](v_proj|value|wv|attn_v)[./](weight|bias)$/],
  ['o', /att\w*[./](o_proj|out_proj|wo)[./]weight$/],
  ['qkv', /att\w*[./]in_proj_(weight|bias)$/],
] as const;

const EXPERTS = /expert|_exps/i;

const MOST_EXPERTS = 4096;

export function roleOf({ partOf, parts }: Architecture, tensor: Tensor): string | undefined {
  if (parts.length === 0) return COMMON_ROLES.find(([, named]) => named.test(tensor.name))?.[0];
  const part = partOf.get(tensor);
  // An adapter's factors and a quantiser's scales lie in the same module.
  const isPlain =
    part?.tensors[0] === tensor || (tensor.shape.length === 1 && tensor.name.endsWith('bias'));
  return isPlain ? part?.role : undefined;
}

/** GPT-2 keeps its weights as inputs by outputs, which its oblong QKV gives away. */
function isTurned({ partOf, parts }: Architecture, tensor: Tensor): boolean {
  const { block } = partOf.get(tensor) ?? {};
  const qkv = parts.find((part) => part.role === 'qkv' && part.block === block)?.tensors[0];
  return tensor.shape.length === 2 && qkv?.shape.length === 2 && qkv.shape[1] === 3 * qkv.shape[0]!;
}

function banded(
  kind: Meaning['kind'],
  length: number,
  names: readonly string[],
): Meaning | undefined {
  const size = length / names.length;
  if (!Number.isInteger(size) || size === 0) return undefined;
  return { kind, bands: names.map((name, at): Band => ({ name, start: at * size, size })) };
}

const numbered = (count: number, word: string): string[] =>
  Array.from({ length: count }, (_, at) => `${word} ${at}`);

function headsOf(role: string, length: number, { settings }: Architecture): Meaning | undefined {
  const { heads, keyHeads = heads, headSize } = settings;
  if (!heads || !keyHeads || Math.max(heads, keyHeads) > length) return undefined;
  const [q, k, v] = [numbered(heads, 'Q'), numbered(keyHeads, 'K'), numbered(keyHeads, 'V')];
  const names = {
    q: numbered(heads, 'head'),
    o: numbered(heads, 'head'),
    k: numbered(keyHeads, 'head'),
    v: numbered(keyHeads, 'head'),
    qkv: [...q, ...k, ...v],
    qkv_by_head: q.flatMap((name, at) => [name, `K ${at}`, `V ${at}`]),
  }[role];
  const meaning = names && banded('head', length, names);
  const size = meaning?.bands?.[0]?.size;
  // Another tower of the model has heads of another size.
  const expected = headSize ?? (settings.width && settings.width / heads);
  if (!meaning || !size || (expected && expected !== size)) return undefined;
  if (role !== 'qkv') return meaning;
  const [queries, keys] = [heads * size, keyHeads * size];
  const parts = [
    { name: 'Q', start: 0, size: queries },
    { name: 'K', start: queries, size: keys },
    { name: 'V', start: queries + keys, size: keys },
  ];
  return { ...meaning, parts };
}

/** One for each axis; undefined where its indices are plain channels. */
export function meaningsOf(checkpoint: Checkpoint, given: Tensor): Meanings {
  const owner = tensorNamed(checkpoint, given.slotOf ?? '');
  const tensor = owner?.shape.join() === given.shape.join() ? owner : given;
  const { shape, name } = tensor;
  const architecture = architectureOf(checkpoint);
  const role = roleOf(architecture, tensor)?.replace('cross_', '');
  const meanings: (Meaning | undefined)[] = shape.map(() => undefined);
  const [first = 0] = shape;
  const isVocabular = role === 'embedding' || role === 'head' || isVocabulary(tensor);
  if (shape.length > 2) {
    if (EXPERTS.test(name) && first <= MOST_EXPERTS)
      meanings[0] = banded('expert', first, numbered(first, 'expert'));
  } else if (isVocabular) meanings[0] = { kind: 'token' };
  else if (role === 'router' && first <= MOST_EXPERTS)
    meanings[0] = banded('expert', first, numbered(first, 'expert'));
  else if (role === 'gate_up' && !EXPERTS.test(name))
    meanings[0] = banded('part', first, ['gate', 'up']);
  else if (role !== undefined && (role !== 'o' || shape.length === 2)) {
    const axis = Number((role === 'o') !== isTurned(architecture, tensor));
    const length = shape[axis] ?? 0;
    const isThirds = role === 'qkv' && length === 3 * shape[1 - axis]!;
    meanings[axis] =
      headsOf(role, length, architecture) ??
      (isThirds ? banded('part', length, ['Q', 'K', 'V']) : undefined);
  }
  return meanings;
}

/** The embedding of its tokens, where it has one. */
export const vocabularyIn = (checkpoint: Checkpoint): Tensor | undefined =>
  architectureOf(checkpoint).parts.find(({ role }) => role === 'embedding')?.tensors[0] ??
  checkpoint.tensors.find(isVocabulary);
