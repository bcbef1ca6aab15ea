// What the checkpoints of a folder tell of time only together: which number counts, and whether epochs lead.
import { pairs, sort } from 'd3';
import { folderOf, groupBy } from '../../formats/paths';
import { epochNamed, NUMBERS, stepNamed } from './names';
import { ownNameOf, type Placed } from './unit';

const COUNT = /^(\d{1,9})(k?)$/;
const DATE = /20\d\d[-_]?[01]\d[-_]?[0-3]\d/;
/** A count stands apart from the word before it, and that word names no variant of a model. */
const BEFORE_A_COUNT =
  /(?<!(?:seed|fold|rank|shard|part|layer|block|expert|version|run|trial|split|size|dim|gpu))[-_. ]$|^$|(?<![a-z])(?:it|e)$/i;
const FEWEST_IN_SERIES = 3;

/** The first number that differs between like names, such as `unet_50` and `unet_100`. */
function countsIn(names: readonly string[]): number[] | undefined {
  const split = names.map((name) => name.split(NUMBERS));
  const first = split[0]!;
  const at = first.findIndex((part, place) => split.some((parts) => parts[place] !== part));
  if (at < 0 || DATE.test(names[0]!)) return undefined;
  if (!BEFORE_A_COUNT.test(first[at - 1]!) || /^[a-z]/i.test(first[at + 1]!)) return undefined;
  const counts = split.map((parts) => {
    const [, digits, thousands] = COUNT.exec(parts[at]!) ?? [];
    return Number(digits) * (thousands ? 1000 : 1);
  });
  return counts.every(Number.isInteger) && new Set(counts).size === names.length
    ? counts
    : undefined;
}

/** Gives a step to those that have none, where like saves of one model differ in a number. */
export function withCountedSteps(placed: readonly Placed[]): Placed[] {
  const steps = new Map<Placed, number>();
  const stepless = placed.filter(({ checkpoint, record }) => checkpoint.step === null && !record);
  const alike = groupBy(stepless, (one) =>
    JSON.stringify([
      folderOf(one.path),
      ownNameOf(one)
        .split(NUMBERS)
        .filter((_, at) => at % 2 === 0),
      one.checkpoint.tensors.length,
    ]),
  );
  // Beside a longer series, two are one too.
  const counting = new Set<string>();
  for (const group of sort(alike.values(), ({ length }) => -length)) {
    const folder = folderOf(group[0]!.path);
    if (group.length < (counting.has(folder) ? 2 : FEWEST_IN_SERIES)) continue;
    countsIn(group.map(ownNameOf))?.forEach((count, at) => steps.set(group[at]!, count));
    if (steps.has(group[0]!)) counting.add(folder);
  }
  return placed.map((one) =>
    steps.has(one)
      ? { ...one, checkpoint: { ...one.checkpoint, step: steps.get(one)!, stepSource: 'named' } }
      : one,
  );
}

function epochOf(one: Placed): number | undefined {
  const name = ownNameOf(one);
  const named = /epoch/i.test(name) ? epochNamed(name) : undefined;
  return one.draft.epoch ?? (named === undefined ? undefined : Number(named));
}

const hasOnlyEpoch = (one: Placed): boolean =>
  one.draft.step === undefined && stepNamed(ownNameOf(one)) === undefined;

/**
 * Whether steps, in whose order these stand, are no measure of time: they begin anew in each epoch, or
 * an epoch stands in for one of them. One fall of the epoch alone is a second stage of training.
 */
function epochsLead(placed: readonly Placed[]): boolean {
  const stepped = placed.filter(({ checkpoint }) => checkpoint.step !== null);
  if (stepped.some((one) => epochOf(one) === undefined)) return false;
  const falls = pairs(stepped).filter(([a, b]) => epochOf(a)! > epochOf(b)!);
  const repeats = pairs(stepped).filter(([a, b]) => a.checkpoint.step === b.checkpoint.step);
  return (
    falls.length > 1 || (falls.length === 1 && (repeats.length > 1 || stepped.some(hasOnlyEpoch)))
  );
}

/** Takes them in the order of their steps, and mends that where epochs tell better. */
export const withEpochsInOrder = (placed: Placed[]): Placed[] =>
  epochsLead(placed)
    ? sort(
        placed,
        (one) => epochOf(one) ?? Infinity,
        (one) => Number(hasOnlyEpoch(one)),
      )
    : placed;
