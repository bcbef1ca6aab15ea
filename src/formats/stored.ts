// What every format checks of a tensor that a header describes.
import type { Problem } from '../model/checkpoint';
import { ScopeError } from '../model/errors';
import { checkLimit } from '../model/limits';
import { countOf, type Shape, type Values } from '../model/tensor';
import { formatCount, plural } from '../model/wording';
import type { TensorDraft } from './format';

export const isSize = (size: unknown): size is number =>
  typeof size === 'number' && Number.isSafeInteger(size) && size >= 0;

export function checkedShape(sizes: unknown, name: string): Shape {
  if (Array.isArray(sizes)) checkLimit('axes', sizes.length);
  if (Array.isArray(sizes) && sizes.every(isSize) && isSize(countOf(sizes))) return sizes;
  throw new ScopeError('malformed', `The tensor “${name}” has an impossible shape.`);
}

export const unreadable = (reason: string): Values => ({ kind: 'unreadable', reason });

export const unshaped = (reason: string): Values => ({
  kind: 'unreadable',
  reason,
  isUnshaped: true,
});

export const unknownType = (type: string): Values =>
  unreadable(`Values of type ${type} are not decoded.`);

const CUT_OFF = 'The file ends before this tensor’s bytes do.';

export const cutOff = (): Values => unreadable(CUT_OFF);

export const isCutOff = ({ values }: TensorDraft): boolean =>
  values.kind === 'unreadable' && values.reason === CUT_OFF;

/** One problem for each tensor that is `cutOff`, in a file that lacks `missingBytes`. */
export function truncations(
  tensors: readonly TensorDraft[],
  file: string,
  missingBytes: number,
): Problem[] {
  const cut = tensors.filter(isCutOff);
  const message =
    `${file} is truncated: it is ${plural(missingBytes, 'byte')} short, which cuts off ` +
    `${formatCount(cut.length)} of its ${plural(tensors.length, 'tensor')}. Download or save it again.`;
  return cut.map(({ name }) => ({ kind: 'truncated', message, tensor: name }));
}
