// Files that an earlier save left behind: a second copy of the model, or one shard among new ones.
import { group } from 'd3';
import { folderOf, nameOf } from '../../formats/paths';
import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import { isTrained } from '../../model/classes';
import { deltaOf, statisticsOf, type Measurements } from '../../model/measurements';
import { hasValues, sameShape, type Tensor } from '../../model/tensor';
import { verified, wanted, type Detector, type Remark, type Subject } from '../detector';
import { placesOf } from '../signals/intervals';

export type StaleFile = {
  readonly kind: 'stale-file';
  readonly index: number;
  readonly file: string;
  readonly tensor?: Tensor;
} & (
  | {
      readonly cause: 'copy';
      readonly other: string;
      readonly differing: number;
      readonly compared: number;
    }
  /** `source` is the checkpoint whose shard it equals. */
  | { readonly cause: 'shard'; readonly source: number }
  | { readonly cause: 'leftover' }
);

/** Twice what rounding to bf16 can do to a tensor, as a relative L2. */
const CAST_ERROR = 2 ** -7;

/** Libraries load a folder's weights by these names. The two of a pair are one model's. */
const SAVED_AS =
  /^(?:pytorch_)?(model|adapter_model|diffusion_pytorch_model)(?:-\d+-of-\d+)?\.(?:safetensors|bin)$/;
const BUNDLED =
  /^((?:pytorch_)?model(?:\.safetensors|\.bin)?|adapter_model|diffusion_pytorch_model)\/(.+)$/;

interface Copies {
  readonly index: number;
  readonly files: readonly [string, string];
  readonly pairs: readonly (readonly [Tensor, Tensor | undefined])[];
}

/** In a step's folder both are in one checkpoint, the second under its stem. */
function copiesWithin(checkpoint: Checkpoint, index: number): Copies[] {
  const [first, ...others] = checkpoint.files.map(nameOf).filter((name) => SAVED_AS.test(name));
  const other = others.find(
    (name) => name.replace(/-\d+-of/, '') !== first!.replace(/-\d+-of/, ''),
  );
  if (!first || !other) return [];
  const pairs = checkpoint.tensors.flatMap((tensor) => {
    const name = BUNDLED.exec(tensor.name)?.[2];
    return name ? [[tensor, tensorNamed(checkpoint, name)] as const] : [];
  });
  return [{ index, files: [first, other], pairs }];
}

function copiesIn({ run: { checkpoints } }: Subject): Copies[] {
  const named = [...checkpoints.entries()].flatMap(([index, checkpoint]) => {
    const [path = ''] = checkpoint.files;
    const model = SAVED_AS.exec(nameOf(path))?.[1];
    // Two files that were picked by themselves are there to be compared.
    const isInFolder = folderOf(path) !== '' || checkpoint.details.has('config.json');
    return model && isInFolder
      ? {
          index,
          checkpoint,
          file: nameOf(path),
          place: [checkpoint.batch, folderOf(path), model].join('\0'),
        }
      : [];
  });
  const apart = [...group(named, ({ place }) => place).values()].flatMap(([first, ...others]) =>
    others.map(({ index, checkpoint, file }): Copies => ({
      index,
      files: [first!.file, file],
      pairs: first!.checkpoint.tensors.map((tensor) => [
        tensor,
        tensorNamed(checkpoint, tensor.name),
      ]),
    })),
  );
  return [...apart, ...checkpoints.flatMap(copiesWithin)];
}

function* differingCopies(subject: Subject): Generator<StaleFile | Remark> {
  for (const { index, files, pairs } of copiesIn(subject)) {
    const differing: Tensor[] = [];
    let [compared, pending] = [0, 0];
    for (const [a, b] of pairs) {
      if (!b || !isTrained(a)) continue;
      const isAlike = sameShape(a.shape, b.shape);
      const delta = isAlike ? deltaOf(subject.study.measurements, a, b) : undefined;
      if (!delta && !(hasValues(a) && hasValues(b))) continue;
      compared++;
      if (isAlike && !delta) yield (pending++, wanted(a, b));
      else if (
        !delta ||
        (a.dtype === b.dtype ? delta.changedElements > 0 : (delta.relL2 ?? 0) > CAST_ERROR)
      )
        differing.push(b);
    }
    const [file, other] = files;
    if (differing.length > 0)
      yield {
        kind: 'stale-file',
        cause: 'copy',
        index,
        file,
        other,
        tensor: differing[0],
        differing: differing.length,
        compared,
      };
    else if (compared > 0 && pending === 0)
      yield verified(`that ${file} and ${other} hold the same weights`);
  }
}

/** For each shard, a text that is equal where its weights are. Nothing until they are measured. */
function fingerprintsOf(checkpoint: Checkpoint, measurements: Measurements): Map<string, string> {
  return new Map(
    (checkpoint.shards ?? []).flatMap(({ file, tensors }) => {
      const weights = tensors
        .flatMap((name) => tensorNamed(checkpoint, name) ?? [])
        .filter(isTrained);
      const figures = weights.map((tensor) => statisticsOf(measurements, tensor));
      const isSound = figures.length > 0 && figures.every((it) => it && it.nan === 0);
      return isSound ? [[file, figures.map((it) => `${it!.mean} ${it!.l2}`).join()] as const] : [];
    }),
  );
}

/**
 * A shard that equals an earlier save's while the others are new. Frozen layers look the same, so
 * it must have moved before, and move again unless the run ends there.
 */
function* staleShards(subject: Subject): Generator<StaleFile> {
  const { run, study } = subject;
  const places = placesOf(subject).filter((index) => run.checkpoints[index]!.shards);
  const prints = places.map((index) => fingerprintsOf(run.checkpoints[index]!, study.measurements));
  const firstSeen = new Map<string, number>();
  for (const [at, own] of prints.entries()) {
    const sourceOf = ([file, print]: readonly [string, string]): number | undefined =>
      firstSeen.get(`${file} ${print}`);
    const hasNew = [...own].some((shard) => sourceOf(shard) === undefined);
    for (const shard of hasNew ? own : []) {
      const [[file, print], source] = [shard, sourceOf(shard)];
      if (source === undefined) continue;
      const differs = (other: Map<string, string>): boolean => (other.get(file) ?? print) !== print;
      const isFirstRest = source === at - 1 || differs(prints[at - 1]!);
      const movesAgain = at === prints.length - 1 || prints.slice(at + 1).some(differs);
      if (!isFirstRest || !movesAgain || !prints.slice(0, at).some(differs)) continue;
      const checkpoint = run.checkpoints[places[at]!]!;
      const [name = ''] = checkpoint.shards!.find((it) => it.file === file)!.tensors;
      yield {
        kind: 'stale-file',
        cause: 'shard',
        index: places[at]!,
        source: places[source]!,
        file,
        tensor: tensorNamed(checkpoint, name),
      };
    }
    for (const shard of own) firstSeen.set(shard.join(' '), sourceOf(shard) ?? at);
  }
}

export const staleFile: Detector<StaleFile> = function* (subject) {
  yield* differingCopies(subject);
  yield* staleShards(subject);
  for (const [index, { leftovers: [file] = [] }] of subject.run.checkpoints.entries())
    if (file) yield { kind: 'stale-file', cause: 'leftover', index, file: nameOf(file) };
};
