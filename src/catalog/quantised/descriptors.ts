// A few tiny tensors say what shape a quantised weight has. They are read on opening, as headers are.
import { mapConcurrently } from '../../bytes/concurrently';
import { textOf } from '../../bytes/view';
import type { Contents, TensorDraft } from '../../formats/format';
import { countOf, hasValues, type Tensor } from '../../model/tensor';

const DESCRIPTOR = /\.(quant_state\.bitsandbytes__\w+|weight_shape|weight_format)$/;
const MOST_VALUES = 4096;
const READS_AT_ONCE = 8;

const isDescriptor = (tensor: TensorDraft): boolean =>
  DESCRIPTOR.test(tensor.name) && hasValues(tensor) && countOf(tensor.shape) <= MOST_VALUES;

async function described(tensor: TensorDraft, signal: AbortSignal): Promise<TensorDraft> {
  if (!isDescriptor(tensor)) return tensor;
  const { readBlocks } = await import('../../values/read');
  const numbers: number[] = [];
  for await (const { values } of readBlocks(tensor, { signal })) numbers.push(...values);
  const isText = tensor.name.includes('.quant_state.');
  return {
    ...tensor,
    descriptor: isText ? textOf(Uint8Array.from(numbers)) : JSON.stringify(numbers),
  };
}

export async function withDescriptors(contents: Contents, signal: AbortSignal): Promise<Contents> {
  if (!contents.checkpoints.some(({ tensors }) => tensors.some(isDescriptor))) return contents;
  const checkpoints = await mapConcurrently(contents.checkpoints, 1, async (draft) => ({
    ...draft,
    tensors: await mapConcurrently(draft.tensors, READS_AT_ONCE, (one) => described(one, signal)),
  }));
  return { ...contents, checkpoints };
}

/** Undefined where it was not read, or is no JSON. */
export function describedBy({ descriptor = '' }: Tensor): unknown {
  try {
    return JSON.parse(descriptor);
  } catch {
    return undefined;
  }
}
