// What looks like a fault and usually is none.
import type { Statistics } from '../../model/measurements';
import { countOf, type Tensor } from '../../model/tensor';

const PARAMETER_NAME =
  /(?:^|[./_])(?:weights?|bias|kernel|embedding|gamma|beta|[wb]\d*)(?:_[a-z]+\d*)*$/i;
const BUFFER_NAME =
  /mask|running_|moving_|batch_stats|inv_freq|_cached|(?:^|[./_])(?:pe|pos|position|rope|rotary|sin|cos)(?:[./_]|$)/i;
/** Bounds that start at infinity: a quantisation observer's, a callback's best score. */
const BOUND_NAME = /(?:^|[./_])(?:min|max|kth|best)(?:[./_]|$)/i;
const METRIC_NAME =
  /(?:^|[./_])(?:loss(?:es)?|metrics?|acc\d?|accuracy|auc|auroc|f1|precision|recall|scores?|ppl|perplexity|bleu|m?iou|psnr|fid)(?:[./_]|$)/i;
const CRITERION_NAME = /(?:^|[./])(?:loss|criterion)(?:_\w+)?[./]\w+$|(?:pos|class)_weights?$/i;

const lastPart = (name: string): string => /[^./]*$/.exec(name.slice(-80))![0];

/** Named as what an optimizer trains. GPT-2's causal mask is called `bias` too, but has four axes. */
export function isParameter({ name, role, shape }: Tensor): boolean {
  const part = lastPart(name);
  if (role !== 'weight' || part.includes('mask') || (part === 'bias' && shape.length > 2))
    return false;
  return PARAMETER_NAME.test(part);
}

export const isBuffer = (tensor: Tensor): boolean =>
  !isParameter(tensor) && BUFFER_NAME.test(tensor.name);

/** The class weights of a loss function, which nothing trains. */
export const isCriterion = ({ name, shape }: Tensor): boolean =>
  shape.length < 2 && CRITERION_NAME.test(name);

/** A score saved beside the model. The checkpoint's own `loss` is more than that. */
export const isMetric = (tensor: Tensor): boolean =>
  (tensor.role === 'weight' || tensor.role === 'state') &&
  tensor.shape.length < 2 &&
  tensor.name !== 'loss' &&
  !isParameter(tensor) &&
  !isBuffer(tensor) &&
  (METRIC_NAME.test(lastPart(tensor.name.replace(/\/\d+$/, ''))) ||
    /(?:^|\/)metrics\//.test(tensor.name));

/** Why a tensor may hold the infinities that it does; undefined where they are a fault. */
export function excuseFor(
  tensor: Tensor,
  { nan, posInf, negInf, zeros }: Statistics,
  isGraphMask: () => boolean,
): string | undefined {
  if (nan > 0 || tensor.role === 'optimizer') return undefined;
  const isBookkeeping = tensor.role === 'state' && lastPart(tensor.name) !== 'loss';
  if (isBookkeeping || (tensor.role === 'weight' && BOUND_NAME.test(lastPart(tensor.name))))
    return 'as a bound or a best score does before it is set';
  if (posInf > 0) return undefined;
  const isAdditive =
    zeros > 0 && zeros + negInf === countOf(tensor.shape) && tensor.shape.length > 1;
  const isNamedMask = /mask/i.test(lastPart(tensor.name));
  return isAdditive || isNamedMask || isGraphMask() ? 'as masks do' : undefined;
}
