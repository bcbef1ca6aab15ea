// Files that an earlier save left behind.
import { formatCount, plural } from '../../model/wording';
import { atPlace, placeLink, say, strong, tensorLink, valuesAt } from './sentences';
import { markAt, type Wording } from './words';

export const staleFile: Wording<'stale-file'> = (fact, { run }) => {
  const { index, file, tensor } = fact;
  const target = tensor ? valuesAt(run, index, tensor) : { checkpoint: run.checkpoints[index]!.id };
  const common = { target, marks: markAt(index, 'stale file') };
  if (fact.cause === 'copy') {
    return {
      ...common,
      lines: [
        say`${strong('One folder holds two saves that differ')}: ${file} and ${fact.other} disagree in ${formatCount(fact.differing)} of ${plural(fact.compared, 'weight')}, such as ${tensorLink(tensor!, target)}.`,
      ],
      remedy:
        'Libraries load one and pass over the other in silence, safetensors first. Delete the older.',
    };
  }
  if (fact.cause === 'shard') {
    return {
      ...common,
      lines: [
        say`${strong(say`A shard is stale${atPlace(run, index, target)}`)}: ${file} holds the weights of ${placeLink(run, fact.source)}, while the other shards are new, so the checkpoint mixes two models.`,
      ],
      remedy:
        'A save or a copy into a folder that held an earlier one leaves this when it is interrupted.',
    };
  }
  return {
    ...common,
    lines: [
      say`${strong(say`A shard is left over${atPlace(run, index)}`)}: ${file} belongs to no whole save in its folder.`,
    ],
    remedy:
      'An earlier save had other shards. Delete it, as programs that load every file would mix the two.',
  };
};
