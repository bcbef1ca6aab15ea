// Whether files that the user hands over add to what is open, mend it, or stand beside it.
import { sourceOf } from '../bytes/sources';
import { folderOf, groupBy, nameOf } from '../formats/paths';
import { checkpointsOf } from '../model/checkpoint';
import type { InputFile, Origin } from '../model/origin';
import { emptyBatch, inputsBehind, type Batch, type Edit } from './batch';

const WINDOW_BYTES = 2 ** 18;
const WINDOWS = 64;

/** Equal for two readings of one place, whether or not its bytes changed in between. */
function placeOf(origin: Origin): string | undefined {
  if (origin.kind === 'url') return origin.url;
  return origin.kind === 'path' ? origin.path : undefined;
}

const dateOf = (origin: Origin): number | undefined =>
  origin.kind === 'blob' && origin.blob instanceof File ? origin.blob.lastModified : undefined;

/**
 * A browser tells nothing of where a dropped file lies. But it cannot read one again that has been
 * rewritten, and another of the same size and date differs, as a rule, in a sample of its bytes.
 */
async function isSameFile(earlier: Origin, origin: Origin): Promise<boolean> {
  if (placeOf(origin) !== undefined || placeOf(earlier) !== undefined)
    return placeOf(origin) === placeOf(earlier);
  const read = (from: Origin, offset: number): Promise<Uint8Array> =>
    sourceOf(from).read(offset, Math.min(WINDOW_BYTES, from.size - offset));
  if (!(await read(earlier, 0).catch(() => false))) return true;
  if (earlier.size !== origin.size || dateOf(earlier) !== dateOf(origin)) return false;
  const stride = Math.max(WINDOW_BYTES, Math.ceil(origin.size / WINDOWS));
  for (let offset = 0; offset < origin.size; offset += stride) {
    const [before, after] = await Promise.all([read(earlier, offset), read(origin, offset)]);
    if (before.some((byte, at) => byte !== after[at])) return false;
  }
  return true;
}

/** The inputs that were refused, or that belong to a checkpoint that is not whole. */
function damagedIn(batch: Batch): Set<string> {
  const broken = checkpointsOf(batch.catalog).filter(({ problems }) => problems.length > 0);
  const refused = batch.catalog.errors.map(({ file }) => file);
  return inputsBehind(batch, [...refused, ...broken.flatMap(({ files }) => files)]);
}

/** Whether the arrivals are the batch's own files again, or their repair. */
async function areReturning(batch: Batch, clashes: readonly InputFile[]): Promise<boolean> {
  const damaged = damagedIn(batch);
  // Two models may share a copied config or tokenizer, so only the largest files count as proof.
  const largest = clashes.reduce((size, { origin }) => Math.max(size, origin.size), 0);
  for (const { path, origin } of clashes) {
    const earlier = batch.inputs.get(path)!.origin;
    const isDropped = placeOf(origin) === undefined;
    if (isDropped && damaged.has(path)) return true;
    const isProof = !isDropped || origin.size >= largest / 2;
    if (isProof && (await isSameFile(earlier, origin))) return true;
  }
  return false;
}

const patternOf = (path: string): string => nameOf(path).replace(/\d+/g, '#');

/** A file dropped by itself goes to the damaged checkpoint that lacks it, or has a bad copy of it. */
function mending(batch: Batch, arrivals: readonly InputFile[]): InputFile[] | undefined {
  if (!arrivals.every(({ path, origin }) => origin.kind === 'blob' && !path.includes('/')))
    return undefined;
  const damaged = damagedIn(batch);
  const wanted = batch.opened.flatMap((it) => (damaged.has(it.input) ? it.references : []));
  const sharded = checkpointsOf(batch.catalog).flatMap(({ files, problems }) =>
    problems.some(({ kind }) => kind === 'missing-shard') ? files : [],
  );
  const named = groupBy([...damaged, ...wanted], nameOf);
  const alike = groupBy(sharded, patternOf);
  const homes = arrivals.map(({ path }) => {
    const folders = new Set((named.get(path) ?? alike.get(patternOf(path)) ?? []).map(folderOf));
    const lacking = [...folders].filter((folder) => !batch.inputs.has(`${folder}/${path}`));
    const choices = lacking.length > 0 ? lacking : [...folders];
    return choices.length === 1 ? choices[0] : undefined;
  });
  if (homes.some((home) => !home)) return undefined;
  return arrivals.map((file, at) => ({ ...file, path: `${homes[at]}/${file.path}` }));
}

/** What a folder that is dropped again no longer holds. */
function leftBehind({ inputs }: Batch, arrivals: readonly InputFile[]): string[] {
  const topOf = (path: string): string => path.slice(0, path.indexOf('/') + 1);
  const dropped = arrivals.filter(({ origin }) => origin.kind === 'blob');
  const folders = new Set(dropped.map(({ path }) => topOf(path)).filter(Boolean));
  const paths = new Set(arrivals.map(({ path }) => path));
  return [...inputs.keys()].filter((path) => folders.has(topOf(path)) && !paths.has(path));
}

/** Links hold these in the ids of checkpoints. */
function* batchNames(): Generator<string, never> {
  for (let length = 1; ; length++)
    for (const letter of 'BCDEFGHIJKLMNOPQRSTUVWXYZ') yield letter.repeat(length);
}

/**
 * The batch that the arrivals belong in, and what they change there. Another file of a path that is
 * open, such as a fine-tune's `model.safetensors` beside its base's, begins a batch of its own.
 * A dropped file that returns is read again: nothing short of that shows that it is unchanged.
 */
export async function admit(
  batches: readonly Batch[],
  arrivals: readonly InputFile[],
): Promise<[Batch, Edit]> {
  const clashesIn = ({ inputs }: Batch): InputFile[] =>
    arrivals.filter((it) => inputs.has(it.path));
  for (const batch of batches.toReversed()) {
    const clashes = clashesIn(batch);
    if (clashes.length > 0 && (await areReturning(batch, clashes)))
      return [batch, { added: arrivals, closed: leftBehind(batch, arrivals) }];
    const mended = mending(batch, arrivals);
    if (mended) return [batch, { added: mended }];
  }
  const [first = emptyBatch()] = batches;
  if (clashesIn(first).length === 0) return [first, { added: arrivals }];
  const names = batchNames();
  let name = names.next().value;
  while (batches.some((batch) => batch.name === name)) name = names.next().value;
  return [emptyBatch(name), { added: arrivals }];
}
