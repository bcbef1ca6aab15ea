// A file that opens, and does not hold the model that it should.
import type { Contradiction } from '../../catalog/architecture/contradictions';
import { plainText, type Sentence, type Target } from '../../model/finding';
import type { RowSet } from '../../model/measurements';
import { countOf, unravel } from '../../model/tensor';
import { formatBytes, formatCount, formatShape, formatValue, plural } from '../../model/wording';
import { atPlace, listOf, say, strong, tensorLink, valuesAt } from './sentences';
import { markAt, type Wording } from './words';

export const zeroedRange: Wording<'zeroed-range'> = (
  { index, bytes, tensors, endsFile },
  { run },
) => {
  const target = valuesAt(run, index, tensors[0]);
  const headline = say`A file ${endsFile ? 'ends in' : 'has a hole of'} ${formatBytes(bytes)} of zeros${atPlace(run, index)}`;
  const cause = endsFile
    ? 'an unfinished download or copy'
    : 'a torn write or a lost part of a download';
  return {
    lines: [
      say`${strong(headline)}, as ${cause} leaves. They lie across ${listOf(tensors, (it) => tensorLink(it, target))}.`,
    ],
    remedy: 'Get the file again, and compare its checksum.',
    target,
    marks: markAt(index, 'zeroed', 'error'),
  };
};

export const outlier: Wording<'outlier'> = (
  { index, tensor, count, value, position, typical },
  { run },
) => {
  const target = valuesAt(run, index, tensor);
  if (count === countOf(tensor.shape))
    return {
      lines: [
        say`${strong(say`A whole weight is out of scale${atPlace(run, index)}`)}: ${tensorLink(tensor, target)} has values of about ${formatValue(typical, 2)}.`,
      ],
      remedy:
        'No trained weight is so large. Look for a wrong scale or type, or a blow-up before the save.',
      target,
      marks: markAt(index, 'outlier'),
    };
  const headline = say`A weight holds ${count === 1 ? 'a wild value' : plural(count, 'wild value')}${atPlace(run, index)}`;
  const place = position === undefined ? '' : ` at [${unravel(position, tensor.shape).join(', ')}]`;
  return {
    lines: [
      say`${strong(headline)}: ${tensorLink(tensor, target)} has ${formatValue(value, 3)}${place}, among values of about ${formatValue(typical, 2)}.`,
    ],
    remedy:
      'A flipped exponent bit does that. Compare it with another copy, and check the memory and disk that it passed through.',
    target,
    marks: markAt(index, 'outlier'),
  };
};

const UNSAVED = {
  'no-tensors':
    'The state dict was empty when it was saved, as where a filter on its names matches none.',
  meta: 'A model that was built empty or offloaded leaves these. Load its weights before saving.',
  placeholders:
    'ZeRO-3 and FSDP leave these where the shards are not gathered before saving. The values are in the ranks’ own files, if those were kept.',
};

export const noWeights: Wording<'no-weights'> = ({ index, cause, tensors }, { run }) => {
  const target = valuesAt(run, index, tensors[0]);
  if (cause === 'vocabulary')
    return {
      lines: [
        say`${strong(say`There is only a vocabulary${atPlace(run, index)}`)}, with no tensors to check.`,
      ],
      target,
    };
  const [names, isOne] = [listOf(tensors, (it) => tensorLink(it, target)), tensors.length === 1];
  const what = {
    'no-tensors': say`its file lists no tensors of a model`,
    meta: say`${names} ${isOne ? 'was' : 'were'} on the meta device, which holds no values`,
    placeholders: say`${names} ${isOne ? 'is a placeholder' : 'are placeholders'} with no elements`,
  }[cause];
  return {
    lines: [say`${strong(say`The weights were not saved${atPlace(run, index)}`)}: ${what}.`],
    remedy: UNSAVED[cause],
    target,
    marks: markAt(index, 'no weights', 'error'),
  };
};

function contradictionSentence(found: Contradiction, target: Target): Sentence {
  switch (found.what) {
    case 'absent':
      return say`${found.module} is absent`;
    case 'surplus':
      return say`${{ ...tensorLink(found.tensor, target), text: found.module }} lies beyond its ${plural(found.layers, 'layer')}`;
    case 'size':
      return say`${tensorLink(found.tensor, target)} is ${formatShape(found.tensor.shape)}, not ${formatShape(found.shape.map((size) => size ?? '…'))}`;
    case 'wrapped':
      return say`names such as ${tensorLink(found.tensor, target)} hold a wrapper’s “${found.wrapper}”`;
    case 'rank':
      return say`${tensorLink(found.tensor, target)} is of rank ${String(found.tensor.shape[0])}, not ${String(found.rank)}`;
    case 'untied':
      return say`${tensorLink(found.tensor, target)} differs from ${tensorLink(found.embedding, target)}, to which it is tied`;
  }
}

const CONSEQUENCES: Readonly<Record<Contradiction['what'], string>> = {
  absent: 'Loading fills what is absent with random values, and only warns.',
  surplus: 'Loading drops the layers beyond, and only warns.',
  size: 'Loading will fail. Save the config from the same model as the weights.',
  wrapped:
    'Loading finds no weight under such a name, and only warns. Unwrap the model, or merge its adapter, before saving.',
  rank: 'Loading will fail. Save the config from the same adapter as the weights.',
  untied:
    'Loading may replace one with the other. If both were trained, set tie_word_embeddings to false.',
};

export const configMismatch: Wording<'config-mismatch'> = ({ index, contradictions }, { run }) => {
  const tensorOf = (found: Contradiction) => ('tensor' in found ? found.tensor : undefined);
  const target = valuesAt(run, index, tensorOf(contradictions[0]!));
  const config = contradictions[0]!.what === 'rank' ? 'adapter_config.json' : 'config.json';
  const headline = say`The tensors contradict ${config}${atPlace(run, index)}`;
  return {
    lines: [
      say`${strong(headline)}: ${listOf(contradictions, (it) => contradictionSentence(it, target))}.`,
    ],
    remedy: CONSEQUENCES[contradictions[0]!.what],
    target,
    items: contradictions.map((it) => ({
      index,
      tensor: tensorOf(it)?.name,
      message: `Against ${config}, ${plainText(contradictionSentence(it, target))}.`,
    })),
    marks: markAt(index, 'config differs', 'error'),
  };
};

function rowsText({ count, first }: RowSet, one: string, many: string): string[] {
  const listed = `${first.join(', ')}${count > first.length ? ', …' : ''}`;
  return count === 0 ? [] : [`${plural(count, `row ${one}`, `rows ${many}`)} (${listed})`];
}

export const untrainedRows: Wording<'untrained-rows'> = ({ index, tensor, rows }, { run }) => {
  const target = valuesAt(run, index, tensor);
  const kinds = [
    ...rowsText(rows.zero, 'is zero', 'are zero'),
    ...rowsText(rows.tiny, 'is vanishingly small', 'are vanishingly small'),
    ...rowsText(rows.repeated, 'repeats another', 'repeat one another'),
  ];
  return {
    lines: [
      say`${strong(say`Some tokens look untrained${atPlace(run, index)}`)}: of the ${formatCount(tensor.shape[0]!)} in ${tensorLink(tensor, target)}, ${listOf(kinds, String)}.`,
    ],
    remedy:
      'That is harmless where no token has those ids. Otherwise train them before a prompt or a template uses them.',
    target,
  };
};
