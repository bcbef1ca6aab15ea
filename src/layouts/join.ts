import type { CheckpointDraft } from '../formats/format';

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
