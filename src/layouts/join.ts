import type { CheckpointDraft, TensorDraft } from '../formats/format';
import type { Role } from '../model/tensor';

/** The first one's step and the like, with the details of all and every list end to end. */
export function joinDrafts(drafts: readonly CheckpointDraft[]): CheckpointDraft {
  const lists = new Map<string, unknown[][]>();
  for (const [key, value] of drafts.flatMap((draft) => Object.entries(draft))) {
    if (!Array.isArray(value)) continue;
    if (!lists.has(key)) lists.set(key, []);
    lists.get(key)!.push(value);
  }
  return {
    tensors: [],
    ...drafts[0],
    ...Object.fromEntries([...lists].map(([key, parts]) => [key, parts.flat()])),
    details: new Map(drafts.flatMap(({ details }) => [...(details ?? [])])),
    isInModelOrder: false,
  };
}

/** A file's draft as a branch of a checkpoint whose root is another file. */
export function under(stem: string, draft: CheckpointDraft, role: Role): CheckpointDraft {
  const moved = (tensors: readonly TensorDraft[]): TensorDraft[] =>
    tensors.map((tensor) => ({ ...tensor, name: `${stem}/${tensor.name}`, role }));
  return {
    ...draft,
    tensors: moved(draft.tensors),
    replicas: draft.replicas?.map(({ rank, tensors }) => ({ rank, tensors: moved(tensors) })),
    details: new Map(draft.details?.size ? [[stem, draft.details]] : []),
    unread: draft.unread?.map((one) => ({ ...one, name: `${stem}/${one.name}` })),
    problems: draft.problems?.map((one) => ({
      ...one,
      tensor: one.tensor && `${stem}/${one.tensor}`,
    })),
  };
}
