// What the names of files and folders say of steps, and of what belongs together.
import type { Exact } from '../../model/measurements';
import { folderOf, nameOf, stemOf } from '../../formats/paths';

const STEP_WORD = '(?:(?:global_?)?steps?|iters?|iterations?|updates?)';
const SAVE_WORD = '(?:checkpoint|ckpt|chkpt|snapshot)';
const NUMBER = '[-_=. ]?(\\d{1,20})(k(?![a-z]))?';

/** Splits a name so that its numbers stand at the odd places. */
export const NUMBERS = /(\d+(?:\.\d+)?k?)/;

const named = (word: string): RegExp => new RegExp(`(?<![a-z])${word}${NUMBER}`, 'i');

const STEPS = [named(STEP_WORD), /(\d{1,20})(k)?[-_]?(?:steps|iters)(?![a-z])/i, named(SAVE_WORD)];
const EPOCHS = [
  named('(?:epochs?|ep)'),
  /^(?:(?:model|weights|net|state|params)[-_.]?)?(\d{1,20})$/i,
];
const STEP_FOLDER = new RegExp(
  `^(?:${STEP_WORD}|${SAVE_WORD}|epoch)${NUMBER}(?:\\.(?:zip|tar|tgz|tzst|tar\\.gz|tar\\.zst))?$`,
  'i',
);

const WEIGHTS =
  /^((diffusion_)?pytorch_model(_fsdp(_0)?)?|(adapter_|flax_|tf_)?model|consolidated|weights)$/i;
const COMPANION =
  /^(optimi[sz]er|optim|opt|(lr_)?scheduler|rng_state|random_states|training_args|scaler|sampler|custom_checkpoint)(_state(_dict)?)?([-_.]?([a-z]+[-_=]?)?\d+)?$/i;

function numberBy(patterns: readonly RegExp[], name: string): Exact | undefined {
  for (const pattern of patterns) {
    const [, digits, thousands] = pattern.exec(name) ?? [];
    if (!digits) continue;
    const value = BigInt(digits) * (thousands ? 1000n : 1n);
    return value > Number.MAX_SAFE_INTEGER ? value : Number(value);
  }
  return undefined;
}

export const stepNamed = (name: string): Exact | undefined => numberBy(STEPS, name);

/** An epoch, or a bare number that counts something. */
export const epochNamed = (name: string): Exact | undefined => numberBy(EPOCHS, name);

export const namesEpoch = (name: string): boolean => EPOCHS[0]!.test(name);

export const countNamed = (name: string): Exact | undefined => stepNamed(name) ?? epochNamed(name);

/** A name that says nothing of which checkpoint it is, so that the folder must. */
export const isWeightsName = (path: string): boolean => WEIGHTS.test(stemOf(path));

export const isCompanionName = (path: string): boolean => COMPANION.test(stemOf(path));

/** The folder of one step, such as `checkpoint-500`, that a folder is or lies just below. */
export function stepFolderOf(own: string): string | undefined {
  const above = folderOf(own);
  const [isOwn, isAbove] = [STEP_FOLDER.test(nameOf(own)), STEP_FOLDER.test(nameOf(above))];

  const count = countNamed(nameOf(own));
  if (isAbove && (count === undefined || count === countNamed(nameOf(above)))) return above;
  if (isOwn) return own;
  // verl exports a role's weights to `global_step_10/actor/huggingface`.
  return nameOf(own) === 'huggingface' ? stepFolderOf(above) : undefined;
}
