// Losses in the names of files: `epoch=3-val_loss=0.52.ckpt`, `weights.03-0.52.h5`.
import { min } from 'd3';
import { folderOf, nameOf } from '../../formats/paths';
import type { Checkpoint } from '../../model/checkpoint';
import { ownNameOf, type Placed } from './unit';

const FIGURE = String.raw`(\d+\.\d+(?:e[-+]?\d+)?|nan|inf)(?![a-z\d])`;
/** A dash alone is a separator, and after `=` or `_` a sign. */
const NAMED = new RegExp(
  String.raw`(?<!(?:best|min)[-_]?(?:val[a-z]*[-_]?)?)(?:(train(?:ing)?|val(?:id(?:ation)?)?|eval|test)[-_.]?)?loss(?:_epoch)?(?:[=_:](-)?|-)?${FIGURE}`,
  'i',
);
const BARE = new RegExp(String.raw`\d[-_]${FIGURE}$`, 'i');

const valueOf = (figure: string): number => (/inf/i.test(figure) ? Infinity : Number(figure));

function namedLoss(one: Placed): Checkpoint['sideLoss'] {
  // Lightning makes a folder of the `val/` in `val/loss`.
  const path = `${nameOf(folderOf(one.path)).match(/(val|train)$/)?.[0] ?? ''}${ownNameOf(one)}`;
  const [, set, sign, figure] = NAMED.exec(path) ?? [];
  if (!figure) return undefined;
  const of = set === undefined ? 'unknown' : /train/i.test(set) ? 'training' : 'evaluation';
  return { of, value: (sign ? -1 : 1) * valueOf(figure) };
}

/** A figure without a word may be an accuracy. It is taken for a loss where it begins by falling. */
function bareLosses(members: readonly Placed[]): Checkpoint['sideLoss'][] {
  const values = members.map((one) => {
    const figure = BARE.exec(ownNameOf(one))?.[1];
    return figure === undefined ? undefined : valueOf(figure);
  });
  const [first = NaN, second = NaN] = values.filter((value) => value !== undefined);
  const falls = second < first && min(values, (value) => value)! < 0.8 * first;
  return values.map((value) =>
    falls && value !== undefined ? { of: 'unknown', value } : undefined,
  );
}

/** Takes the members of one run in their order. A stored loss has more digits, and so stands. */
export function withNamedLosses(members: readonly Placed[]): Placed[] {
  const named = members.map(namedLoss);
  const losses = named.some(Boolean) ? named : bareLosses(members);
  return members.map((one, at) =>
    losses[at] && !one.checkpoint.sideLoss
      ? { ...one, checkpoint: { ...one.checkpoint, sideLoss: losses[at] } }
      : one,
  );
}
