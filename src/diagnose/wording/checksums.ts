import { shownName } from '../../model/tensor';
import { formatCount, plural } from '../../model/wording';
import type { BadChecksum } from '../detectors/checksums';
import { atPlace, listOf, say, strong, tensorLink, valuesAt } from './sentences';
import { markAt, type Wording } from './words';

type Failure = BadChecksum['failures'][number];

/** A sum of a whole file cannot say where in it the damage lies. */
const hitBy = ({ member, tensors }: Failure): Failure['tensors'] =>
  (member !== undefined && tensors.length <= 4) || tensors.length === 1 ? tensors : [];

function faultOf({ checksum: { file, kind, statedBy }, member }: Failure): string {
  const name = file.split('/').at(-1)!;
  if (kind === 'crc32c') return `A tensor in ${name} does not have the CRC that was saved with it`;
  if (member !== undefined)
    return `The member ${member} of ${name} does not have the CRC that was saved with it`;
  return `${name} does not have the ${kind === 'sha256' ? 'SHA-256' : 'CRC'} that ${statedBy} lists`;
}

export const badChecksum: Wording<'bad-checksum'> = ({ index, failures }, { run }) => {
  const first = failures[0]!;
  const hit = hitBy(first);
  const target = hit[0] ? valuesAt(run, index, hit[0]) : { checkpoint: run.checkpoints[index]!.id };
  const holds =
    hit.length > 0 ? say` It holds ${listOf(hit, (it) => tensorLink(it, target))}.` : [];
  const more =
    failures.length > 1
      ? ` ${formatCount(failures.length - 1)} more ${failures.length > 2 ? 'fail' : 'fails'} too.`
      : '';
  return {
    lines: [
      say`${strong(say`A checksum fails${atPlace(run, index)}`)}. ${faultOf(first)}.${holds}${more}`,
    ],
    remedy: 'Its bytes changed after they were written. Copy or download it again.',
    target,
    items: failures.map((failure) => {
      const tensors = hitBy(failure);
      const held =
        tensors.length > 0
          ? tensors.map(shownName).join(', ')
          : plural(failure.tensors.length, 'tensor');
      return {
        index: failure.index,
        tensor: tensors[0]?.name,
        message: `${faultOf(failure)}. It holds ${held}.`,
      };
    }),
    marks: [...new Set(failures.map((it) => it.index))].flatMap(
      (at) => markAt(at, 'bad checksum', 'error') ?? [],
    ),
  };
};
