// Where a checkpoint without a step stands: a base before its fine-tune, an original before its copies.
import { greatest, rollup, sum } from 'd3';
import { folderOf, lineageOf, nameOf } from '../../formats/paths';
import { classOf } from '../../model/classes';
import { isDetailMap } from '../../model/detail';
import { bytesFor, isDType } from '../../model/dtypes';
import { countOf } from '../../model/tensor';
import { isWeightsName } from './names';
import { homeOf, ownNameOf, type Placed } from './unit';

const word = (words: string): RegExp => new RegExp(`(?<![a-z])(${words})(?![a-z])`, 'i');

const EARLY = word('base|pre-?train(ed)?|init(ial)?|orig(inal)?|before|untrained');
const DERIVED = word('fine-?tuned?|tuned|ft|sft|dpo|chat|instruct|merged|trained|after|lora');
const LATE = word('final|last|latest|best|end|export(ed)?');
const BASE_KEYS = [
  ['config.json', '_name_or_path'],
  ['adapter_config.json', 'base_model_name_or_path'],
] as const;
/** Enough values for any block of a quantised type. */
const BLOCK = 256;

const titleOf = (one: Placed): string =>
  isWeightsName(one.path.replace(/\.00(?=\.)/, '')) && !one.isFolder
    ? nameOf(homeOf(one))
    : ownNameOf(one);

/** The last part of what its settings call the model that it began from. */
const basesOf = ({ checkpoint }: Placed): string[] =>
  BASE_KEYS.flatMap(([file, key]) => {
    const settings = checkpoint.details.get(file);
    const base = isDetailMap(settings) ? settings.get(key) : undefined;
    return (typeof base === 'string' && nameOf(base.replace(/\/$/, ''))) || [];
  });

function isAdapter({ checkpoint: { tensors } }: Placed): boolean {
  const weights = tensors.filter(({ role }) => role === 'weight');
  const factors = weights.filter((tensor) => classOf(tensor).kind === 'adapter');
  return (
    factors.length * 2 > weights.length && !weights.some(({ name }) => name.includes('base_layer'))
  );
}

/** The size of a value of the type that most of its values have. */
function widthOf({ checkpoint: { tensors } }: Placed): number {
  const counts = rollup(
    tensors,
    (some) => sum(some, ({ shape }) => countOf(shape)),
    ({ dtype }) => dtype,
  );
  const [dtype = ''] = greatest(counts, ([, count]) => count) ?? [];
  return isDType(dtype) ? bytesFor(dtype, BLOCK) : 0;
}

/**
 * For each of a run's checkpoints that has no step, numbers to sort it by. Those that begin below
 * zero stand before the steps, and the others after.
 */
export function precedenceAmong(members: readonly Placed[]): Map<Placed, number[]> {
  const stepless = members.filter(({ checkpoint, record }) => checkpoint.step === null && !record);
  if (stepless.length === 0 || members.length === 1) return new Map();
  const stepped = members.filter(({ checkpoint }) => checkpoint.step !== null);
  const seriesFolders = new Set(stepped.map(({ path }) => folderOf(path)));
  const named = new Set(
    members.flatMap((one) => basesOf(one).filter((base) => base !== titleOf(one))),
  );
  // `v1` and `v2` have an order of their own.
  const areNumbered =
    new Set(stepless.map((one) => titleOf(one).replace(/(?<![fpq\d])\d+/gi, '#'))).size === 1;

  function isBase(one: Placed): boolean {
    const title = titleOf(one);
    if (named.has(title)) return true;
    if (
      DERIVED.test(title) ||
      LATE.test(title) ||
      isAdapter(one) ||
      one.checkpoint.details.has('training_args')
    )
      return false;
    // A published model lies apart from the saves, with nothing of training about it.
    const liesApart =
      stepped.length > 0 && !lineageOf(homeOf(one)).some((folder) => seriesFolders.has(folder));
    return EARLY.test(title) || (liesApart && one.checkpoint.details.has('config.json'));
  }

  return new Map(
    stepless.map((one) => [
      one,
      [
        isBase(one) ? -1 : 0,
        Number(isAdapter(one)),
        Number(DERIVED.test(titleOf(one))),
        Number(one.format.startsWith('GGUF')),
        areNumbered || stepped.length > 0 ? 0 : -widthOf(one),
      ],
    ]),
  );
}
