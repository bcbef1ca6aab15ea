// Where a model's tensors are not what its settings call for.
import { group } from 'd3';
import type { Checkpoint } from '../../model/checkpoint';
import { fieldAt, isDetailMap } from '../../model/detail';
import { precisionOf } from '../../model/dtypes';
import { memoised } from '../../model/memo';
import type { Tensor } from '../../model/tensor';
import { architectureOf, modelTensors } from './architecture';
import type { Part } from './match';
import type { Settings } from './settings';

export type Contradiction =
  /** `module` is a whole layer, or a part of one. */
  | { readonly what: 'absent'; readonly module: string }
  | {
      readonly what: 'surplus';
      readonly module: string;
      readonly tensor: Tensor;
      readonly layers: number;
    }
  /** A size that the settings leave open is undefined. */
  | {
      readonly what: 'size';
      readonly tensor: Tensor;
      readonly shape: readonly (number | undefined)[];
    }
  /** A wrapper's name stands in those of the tensors. */
  | { readonly what: 'wrapped'; readonly tensor: Tensor; readonly wrapper: string }
  | { readonly what: 'rank'; readonly tensor: Tensor; readonly rank: number }
  | { readonly what: 'untied'; readonly tensor: Tensor; readonly embedding: Tensor };

type Size = number | undefined;

const times = (a: Size, b: Size): Size => a && b && a * b;

/** By role, as outputs × inputs. */
function shapesBy(settings: Settings): Readonly<Record<string, readonly Size[]>> {
  const { width, heads, keyHeads, vocabulary, context, experts, type = '' } = settings;
  // Gemma's heads do not share out its width, and pruning takes some of BERT's away.
  const shared = width && heads && !type.startsWith('gemma') ? width / heads : undefined;
  const headSize = settings.hasPrunedHeads ? undefined : (settings.headSize ?? shared);
  const [queries, keys] = [times(heads, headSize), times(keyHeads, headSize)];
  const inner = experts ? undefined : settings.inner;
  return {
    embedding: [vocabulary, width],
    head: [vocabulary, width],
    positions: [context, width],
    q: [queries, width],
    k: [keys, width],
    v: [keys, width],
    qkv: [queries && queries + 2 * (keys ?? queries), width],
    qkv_by_head: [times(3, queries), width],
    o: [width, type.startsWith('deepseek') ? undefined : queries],
    gate: [inner, width],
    up: [inner, width],
    gate_up: [times(2, inner), width],
    down: [width, inner],
    router: [experts, width],
    norm: [width],
    mlp_norm: [width],
    final_norm: [width],
  };
}

/** Flax and GPT-2 store a matrix the other way round. Packed integers have shapes of their own. */
function fits({ shape, dtype }: Tensor, wanted: readonly Size[]): boolean {
  if (shape.length !== wanted.length || shape.includes(0) || !precisionOf(dtype).relative)
    return true;
  return [shape, shape.toReversed()].some((sizes) =>
    sizes.every((size, axis) => size === (wanted[axis] ?? size)),
  );
}

/** A bias that is left does not stand in for its matrix. */
const lacksMatrix = ({ op, tensors }: Part): boolean =>
  op === 'Linear' && tensors.length > 0 && tensors.every(({ name }) => name.endsWith('bias'));

export const contradictionsOf = memoised((checkpoint: Checkpoint): readonly Contradiction[] => {
  const { parts, settings } = architectureOf(checkpoint);
  const shapes = shapesBy(settings);
  const found: Contradiction[] = [];
  for (const [block, all] of group(
    parts.filter(({ module }) => module),
    (part) => part.block,
  )) {
    const tensor = all.flatMap(({ tensors }) => tensors)[0];
    const layers = /\bdecoder\b/.test(block)
      ? (settings.decoderLayers ?? settings.layers)
      : settings.layers;
    if (block && !tensor) found.push({ what: 'absent', module: block });
    else if (tensor && layers && (all[0]!.layer ?? 0) >= layers)
      found.push({ what: 'surplus', module: block, tensor, layers });
    else {
      for (const part of all) {
        const [main, shape] = [part.tensors[0], shapes[part.role]];
        if (part.isMissing) found.push({ what: 'absent', module: part.module });
        else if (lacksMatrix(part)) found.push({ what: 'absent', module: `${part.module}.weight` });
        else if (
          main &&
          shape &&
          !part.isTied &&
          /(?:^|[./])(?:weight|kernel|gamma)$/.test(main.name) &&
          !fits(main, shape)
        )
          found.push({ what: 'size', tensor: main, shape });
      }
    }
  }
  return found;
});

/** The files that `from_pretrained` looks for. A loop of one's own may unwrap the names of others. */
const PRETRAINED =
  /(?:^|\/)(?:model(?:-\d+-of-\d+)?\.safetensors|pytorch_model(?:-\d+-of-\d+)?\.bin)$/;
const WRAPPER = /^module(?=\.)|(?<=^|\.)(?:_orig_mod|base_layer)(?=\.)/;

/** What `torch.compile`, DDP or PEFT left in the names of a model that is to be loaded without them. */
export const wrapperIn = memoised(({ files, tensors, details }: Checkpoint): Contradiction[] => {
  if (details.has('adapter_config.json') || !files.some((it) => PRETRAINED.test(it))) return [];
  const tensor = modelTensors(tensors).find(({ name }) => WRAPPER.test(name));
  return tensor ? [{ what: 'wrapped', tensor, wrapper: WRAPPER.exec(tensor.name)![0] }] : [];
});

/** Of a plain LoRA, whose config gives one rank for all. */
export const wrongRanksIn = memoised(({ tensors, details }: Checkpoint): Contradiction[] => {
  const setting = (key: string) => fieldAt(details, 'adapter_config.json', key);
  const [rank, pattern] = [setting('r'), setting('rank_pattern')];
  const varies = (isDetailMap(pattern) && pattern.size > 0) || setting('target_parameters');
  if (setting('peft_type') !== 'LORA' || typeof rank !== 'number' || varies) return [];
  return tensors
    .filter(
      ({ name, shape }) => name.endsWith('.lora_A.weight') && shape.length > 1 && shape[0] !== rank,
    )
    .map((tensor) => ({ what: 'rank', tensor, rank }));
});
