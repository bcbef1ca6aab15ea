import type { Checkpoint } from '../../model/checkpoint';
import { isParameter } from '../../model/classes';
import { isDetailMap, type DetailMap } from '../../model/detail';
import { memoised } from '../../model/memo';
import { countOf, type Tensor } from '../../model/tensor';
import type { Detector } from '../detector';

export interface NoWeights {
  readonly kind: 'no-weights';
  readonly index: number;
  readonly cause: 'placeholders' | 'meta' | 'no-tensors' | 'vocabulary';
  readonly tensors: readonly Tensor[];
}

const HOLDS_ONLY_TENSORS = /safetensors|GGUF|npz/i;
const MODEL_KEY = /^(?:model|net|module|(?:model_)?state_dict)$/;

const hasEmptyModel = (details: DetailMap): boolean =>
  [...details].some(
    ([key, value]) => MODEL_KEY.test(key) && isDetailMap(value) && value.size === 0,
  );

/** `torch.save` writes schedulers and settings too, so its file must be empty or have a place for a model. */
function isWeightsFile({ format, details }: Checkpoint): boolean {
  if (HOLDS_ONLY_TENSORS.test(format)) return true;
  const own = [...details].filter(([key]) => !key.endsWith('.json'));
  return format.includes('PyTorch') && (own.length === 0 || hasEmptyModel(details));
}

/** ZeRO-3 keeps small parameters whole, so vectors beside the placeholders do not count. */
function placeholdersIn(tensors: readonly Tensor[]): Tensor[] {
  const parameters = tensors.filter(isParameter);
  const flat = parameters.filter(({ shape }) => shape.length === 1 && shape[0] === 0);
  const whole = parameters.filter(({ shape }) => shape.length > 1 && countOf(shape) > 0);
  if (whole.length > 0) return flat.length > 1 && 4 * flat.length >= whole.length ? flat : [];
  return parameters.filter(({ shape }) => countOf(shape) === 0);
}

const lackOf = memoised((checkpoint: Checkpoint): Pick<NoWeights, 'cause' | 'tensors'> | null => {
  const { tensors, details, graph, problems, unread = [] } = checkpoint;
  if (graph) return null;
  const hasOnlyState = tensors.every(({ role }) => role !== 'weight') && hasEmptyModel(details);
  if (tensors.length > 0 && !hasOnlyState) {
    const meta = tensors.filter(
      ({ values }) => values.kind === 'absent' && values.cause === 'meta',
    );
    if (meta.length === tensors.length || meta.some(isParameter))
      return { cause: 'meta', tensors: meta };
    const placeholders = placeholdersIn(tensors);
    return placeholders.length > 0 ? { cause: 'placeholders', tensors: placeholders } : null;
  }
  if (!isWeightsFile(checkpoint) || problems.length + unread.length > 0) return null;
  return { cause: details.has('tokenizer.ggml.tokens') ? 'vocabulary' : 'no-tensors', tensors: [] };
});

export const noWeights: Detector<NoWeights> = function* ({ run }) {
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    const lack = lackOf(checkpoint);
    if (lack) yield { kind: 'no-weights', index, ...lack };
  }
};
