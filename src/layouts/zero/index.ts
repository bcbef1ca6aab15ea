// DeepSpeed ZeRO: the f32 weights and the moments lie flat, cut among the ranks' optimizer files.
import { max, range } from 'd3';
import type { CheckpointDraft } from '../../formats/format';
import { folderOf, groupBy, nameOf } from '../../formats/paths';
import { numberIn } from '../../formats/progress';
import { detailAt } from '../../model/detail';
import { ScopeError } from '../../model/errors';
import { checkLimit } from '../../model/limits';
import type { Rank } from '../../model/records';
import { claimsBy, openParts } from '../claims';
import { joinDrafts } from '../join';
import type { Layout, Part } from '../layout';
import { missingRanks } from '../tiling';
import { optimizerDetailsOf, tensorsOf, type Ranks } from './tensors';

const OPTIMIZER = /^(?:\w+_)?zero_pp_rank_(\d{1,6})_?mp_rank_00_?optim_states\.pt$/;
const MODEL = /^(?:zero_pp_rank_(\d{1,6})_)?mp_rank_00_model_states\.pt$/;
const PARALLELISMS: readonly (readonly [RegExp, string])[] = [
  [/expert.*_states\.pt$|^expp_rank_\d+.*_states\.pt$/, 'expert'],
  [/^layer_\d+-model.*_states\.pt$/, 'pipeline'],
  [/mp_rank_(?!00)\d+_?(model|optim)_states\.pt$/, 'tensor or pipeline'],
];
/** They would repeat, at length, what the tensors themselves show. */
const BOOKKEEPING = new Set([
  'module',
  'param_shapes',
  'frozen_param_shapes',
  'frozen_param_fragments',
  'buffer_names',
]);

const parallelismOf = (path: string): string | undefined =>
  PARALLELISMS.find(([pattern]) => pattern.test(nameOf(path)))?.[1];

const rankOf = (path: string): number => Number(/zero_pp_rank_(\d+)/.exec(nameOf(path))?.[1] ?? 0);

export const claim: Layout['claim'] = (paths) =>
  claimsBy(paths, (path) => {
    const isOwn = OPTIMIZER.test(nameOf(path)) || MODEL.test(nameOf(path)) || parallelismOf(path);
    return isOwn ? folderOf(path) : undefined;
  });

function rankCountOf(model: Part, optimizer: Part | undefined, files: readonly string[]): number {
  const stated = detailAt(optimizer?.draft.details, 'optimizer_state_dict', 'partition_count');
  const counts = [stated ?? detailAt(model.draft.details, 'dp_world_size')]
    .flat()
    .map((count) => Number(numberIn(count)));
  if (new Set(counts).size > 1) throw refusalFor('expert');
  const count = Math.max(Number.isSafeInteger(counts[0]) ? counts[0]! : 1, 1);
  checkLimit('files', count);
  if (max(files, rankOf)! >= count)
    throw new ScopeError(
      'malformed',
      `${count} ranks wrote this ZeRO checkpoint, and its folder has files of more: they are left over from another save.`,
    );
  return count;
}

const refusalFor = (parallelism: string): ScopeError =>
  new ScopeError(
    'unsupported',
    `It is a DeepSpeed checkpoint with ${parallelism} parallelism, whose files do not say how they fit together. Convert it with ds_to_universal.py, or save the merged weights.`,
  );

export const open: Layout['open'] = async ({ path, files }, context) => {
  const [parallelism] = PARALLELISMS.flatMap(([pattern, kind]) =>
    files.some((file) => pattern.test(nameOf(file))) ? kind : [],
  );
  if (parallelism) throw refusalFor(parallelism);
  const parts = await openParts(
    files.toSorted((a, b) => rankOf(a) - rankOf(b)),
    context,
  );
  const models = parts.filter((part) => MODEL.test(nameOf(part.path)));
  const optimizers = parts.filter((part) => OPTIMIZER.test(nameOf(part.path)));
  const [model] = models;
  if (!model) {
    const cause = files.some((file) => MODEL.test(nameOf(file)))
      ? 'is cut or damaged'
      : 'is missing';
    throw new ScopeError(
      'unavailable',
      `It holds DeepSpeed ZeRO partitions, and the …model_states.pt that names their tensors ${cause}. Open the whole folder of the step.`,
    );
  }
  const isStage3 = nameOf(model.path).startsWith('zero_');
  const stage = isStage3
    ? 3
    : Number(numberIn(detailAt(model.draft.details, 'ds_config', 'zero_optimization', 'stage')));
  // Without ZeRO, or picked out by itself, the model's file is an ordinary one.
  if (!isStage3 && files.length === 1 && (!(stage > 0) || path === '')) return [];

  const count = rankCountOf(model, optimizers[0], files);
  const byRank = (some: readonly Part[]): (Part | undefined)[] => {
    const found = new Map(some.map((part) => [rankOf(part.path), part]));
    return range(count).map((rank) => found.get(rank));
  };
  const held: Ranks = {
    isStage3,
    models: isStage3 ? byRank(models) : [model],
    optimizers: byRank(optimizers),
  };
  const filesOf = groupBy(files, rankOf);
  const ranks = range(count).map((rank): Rank => ({
    rank,
    present: held.optimizers[rank] !== undefined && (!isStage3 || held.models[rank] !== undefined),
    files: filesOf.get(rank) ?? [],
  }));
  const joined = joinDrafts(parts.map(({ draft }) => draft));
  const details = new Map(
    [...(model.draft.details ?? [])].filter(([key]) => !BOOKKEEPING.has(key)),
  );
  const advice = isStage3
    ? undefined
    : 'The 16-bit weights are whole, but training cannot resume without every …optim_states.pt.';
  const prefix = /^(\w+_)?(?=zero_pp)/.exec(nameOf(optimizers[0]?.path ?? ''))?.[0] ?? '';
  const lackingOf = (rank: number): string[] => [
    held.optimizers[rank]
      ? `zero_pp_rank_${rank}_mp_rank_00_model_states.pt`
      : `${prefix}zero_pp_rank_${rank}_mp_rank_00_optim_states.pt`,
  ];
  const draft: CheckpointDraft = {
    ...joined,
    tensors: tensorsOf(held),
    details: new Map([...details, ...optimizerDetailsOf(optimizers[0])]),
    step: numberIn(details.get('global_steps')),
    epoch: model.draft.epoch,
    loss: model.draft.loss,
    unread: model.draft.unread,
    isInModelOrder: true,
    holdsMasterWeights: true,
    writers: { kind: 'ranks', ranks },
    problems: [...missingRanks(ranks, advice, lackingOf), ...(joined.problems ?? [])],
  };
  const format = stage > 0 ? `DeepSpeed ZeRO-${stage}` : 'DeepSpeed ZeRO';
  return [
    { kind: 'save', path, isFolder: true, files: parts.map((part) => part.path), format, draft },
  ];
};
