import type { Checkpoint } from '../../model/checkpoint';
import { isParameter } from '../../model/classes';
import { memoised } from '../../model/memo';
import { countOf, type Tensor } from '../../model/tensor';
import type { Detector } from '../detector';

export interface NoWeights {
  readonly kind: 'no-weights';
  readonly index: number;
  readonly cause: 'placeholders' | 'no-tensors' | 'vocabulary';
  readonly tensors: readonly Tensor[];
}

/** The formats that exist to hold tensors. A document or a graph is whole without any. */
const HOLDS_WEIGHTS = /safetensors|GGUF|PyTorch|npz/i;

/** ZeRO-3 keeps small parameters whole, so vectors beside the placeholders do not count. */
function placeholdersIn(tensors: readonly Tensor[]): Tensor[] {
  const parameters = tensors.filter(isParameter);
  const flat = parameters.filter(({ shape }) => shape.length === 1 && shape[0] === 0);
  const whole = parameters.filter(({ shape }) => shape.length > 1 && countOf(shape) > 0);
  if (whole.length > 0) return flat.length > 1 && 4 * flat.length >= whole.length ? flat : [];
  return parameters.filter(({ shape }) => countOf(shape) === 0);
}

const lackOf = memoised((checkpoint: Checkpoint): Pick<NoWeights, 'cause' | 'tensors'> | null => {
  const { tensors, format, details, graph, problems, unread = [] } = checkpoint;
  if (graph) return null;
  if (tensors.length > 0) {
    const placeholders = placeholdersIn(tensors);
    return placeholders.length > 0 ? { cause: 'placeholders', tensors: placeholders } : null;
  }
  if (!HOLDS_WEIGHTS.test(format) || problems.length + unread.length > 0) return null;
  return { cause: details.has('tokenizer.ggml.tokens') ? 'vocabulary' : 'no-tensors', tensors };
});

export const noWeights: Detector<NoWeights> = function* ({ run }) {
  for (const [index, checkpoint] of run.checkpoints.entries()) {
    const lack = lackOf(checkpoint);
    if (lack) yield { kind: 'no-weights', index, ...lack };
  }
};
