// A download that was allotted its space and never finished leaves zeros where values should be.
import type { Sentence } from '../../model/finding';
import { statisticsOf } from '../../model/measurements';
import { byteSizeOf, countOf, type Tensor } from '../../model/tensor';
import { formatBytes, plural } from '../../model/wording';
import type { RunHistory } from '../../compare/history';
import { isParameter } from './harmless';
import { atPlace, listOf, say, strong, tensorLink, type Telling } from './telling';

const STARTS_AT_ZERO = /lora_|adapter|zero|controlnet|adaLN|modulation/i;
/** A file may be padded after its last tensor. */
const PADDING_BYTES = 64;

/** Weight matrices that are all zero there, without those that are so through a whole series. */
function zeroMatrices({ run, tracks }: RunHistory, index: number): Tensor[] {
  return tracks.flatMap(({ track, statistics, moves }) => {
    const tensor = track.tensors[index];
    if (!tensor || statistics[index]?.zeros !== countOf(tensor.shape)) return [];
    const isMatrix = tensor.shape.length > 1 && countOf(tensor.shape) > 1 && isParameter(tensor);
    return isMatrix && (moves > 0 || run.checkpoints.length === 1) && !/lora_/i.test(tensor.name)
      ? tensor
      : [];
  });
}

const linksTo = (tensors: readonly Tensor[], checkpoint: string): Sentence =>
  listOf(tensors, (tensor) => tensorLink(tensor, { checkpoint, tab: 'tensor' }));

export function zeroSentence(story: RunHistory): Sentence {
  const zero = zeroMatrices(story, 0);
  if (zero.length === 0) return [];
  return say`${plural(zero.length, 'weight matrix is', 'weight matrices are')} all zero: ${linksTo(zero, story.run.checkpoints[0]!.id)}.`;
}

/** The tensors that lie whole in a file of their own format, file by file, in their order there. */
function layoutsOf(tensors: readonly Tensor[]) {
  const files = new Map<string, { tensor: Tensor; offset: number; bytesAfter: number }[]>();
  for (const tensor of tensors) {
    if (tensor.values.kind !== 'dense' || tensor.values.pieces.length !== 1) continue;
    const { origin, offset } = tensor.values.pieces[0]!;
    if (origin.kind === 'joined' || origin.kind === 'inflated') continue;
    const place = { tensor, offset, bytesAfter: origin.size - offset - byteSizeOf(tensor) };
    if (!files.get(origin.id)?.push(place)) files.set(origin.id, [place]);
  }
  return [...files.values()].map((places) => places.sort((a, b) => a.offset - b.offset));
}

/** The zero tensors that end a file, where they are more than a last layer that starts at zero. */
function zeroTail(story: RunHistory, index: number): Tensor[] | undefined {
  const { tensors, step } = story.run.checkpoints[index]!;
  const { nonZero, read } = story.tallies[index]!;
  if (step === 0 || nonZero === 0 || nonZero === read) return undefined;
  const suspects = new Set(
    zeroMatrices(story, index).filter(({ name }) => !STARTS_AT_ZERO.test(name)),
  );
  if (suspects.size === 0) return undefined;
  const zerosIn = (tensor: Tensor) => statisticsOf(story.measurements, tensor)?.zeros;
  for (const places of layoutsOf(tensors)) {
    if (places.at(-1)!.bytesAfter > PADDING_BYTES) continue;
    const edge = places.findLastIndex(({ tensor }) => zerosIn(tensor) !== countOf(tensor.shape));
    const tail = places.slice(edge + 1).map(({ tensor }) => tensor);
    // A download stops inside a tensor, and leaves zeros in that one too.
    const isRagged = edge >= 0 && !!zerosIn(places[edge]!.tensor);
    if (tail.filter((tensor) => suspects.has(tensor)).length > (isRagged ? 0 : 1)) return tail;
  }
  return undefined;
}

export function tellZeroTail(story: RunHistory): Telling {
  for (const [index, { id }] of story.run.checkpoints.entries()) {
    const tail = zeroTail(story, index);
    if (!tail) continue;
    const bytes = formatBytes(tail.reduce((total, tensor) => total + byteSizeOf(tensor), 0));
    const headline = strong(say`A file ends in ${bytes} of zeros${atPlace(story.run, index)}`);
    return {
      marks: [[id, { text: 'ends in zeros', tone: 'warning' }]],
      verdict: {
        severity: 'warning',
        lines: [
          say`${headline}, as an unfinished download or copy does. Get it again, or compare its checksum.`,
          say`${plural(tail.length, 'tensor is', 'tensors are')} all zero there: ${linksTo(tail, id)}.`,
        ],
        target: { checkpoint: id, tensor: tail[0]!.name, tab: 'tensor' },
      },
    };
  }
  return {};
}
