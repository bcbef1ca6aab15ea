import { checkLimit } from '../model/limits';
import type { Statistics } from '../model/measurements';
import type { Tensor } from '../model/tensor';
import { uniqueNames } from '../model/unique-names';
import type { CheckpointDraft, Contents, TensorDraft } from '../formats/format';
import type { OpenedCheckpoint, OpenedContents } from './opened';
import { inLikelyOrder, keepsOrder } from './order';
import { roleOf } from '../formats/roles';

/** The stored parts of a derived tensor get ids too. */
function identified<Draft extends Pick<Tensor, 'values'>>(
  draft: Draft,
  id: string,
): Draft & { id: string } {
  const { values } = draft;
  if (values.kind !== 'derived') return { ...draft, id };
  const inputs = values.inputs.map((input, at) => identified(input, `${id}.${at}`));
  return { ...draft, id, values: { ...values, inputs } };
}

/** Lightning keys a callback's state by all its settings, and a score by its checkpoint's whole path. */
const CALLBACK_KEY = /^(callbacks\/\w+)\{'monitor': '?([^',]*)[^}]*\}/;

const briefCallback = (name: string): string =>
  name.replace(CALLBACK_KEY, '$1($2)').replace(/(?<=best_k_models\/).*[/\\]/, '');

/** Gives tensors their ids, roles and order. */
export function finish(contents: Contents, key: string): OpenedContents {
  let count = 0;
  const statistics = new Map<string, Statistics>();
  function finishTensors(drafts: readonly TensorDraft[]): Tensor[] {
    const unique = uniqueNames();
    return drafts.map(({ statistics: stated, ...tensor }): Tensor => {
      const id = `${key}.${count++}`;
      if (stated) statistics.set(id, stated);
      return {
        ...identified(tensor, id),
        name: unique(tensor.name),
        role: tensor.role ?? roleOf(tensor.name),
        ...(CALLBACK_KEY.test(tensor.name) && { alias: unique(briefCallback(tensor.name)) }),
      };
    });
  }
  function finishDraft({ replicas, ...draft }: CheckpointDraft): OpenedCheckpoint {
    checkLimit('tensors', count + draft.tensors.length);
    const tensors = finishTensors(draft.tensors);
    const isKept = keepsOrder(draft, tensors);
    return {
      ...draft,
      tensors: isKept ? tensors : inLikelyOrder(tensors),
      isInModelOrder: draft.isInModelOrder && isKept,
      ...(replicas && {
        replicas: replicas.map(({ rank, tensors: copies }) => ({
          rank,
          tensors: finishTensors(copies),
        })),
      }),
    };
  }
  return { ...contents, checkpoints: contents.checkpoints.map(finishDraft), statistics };
}
