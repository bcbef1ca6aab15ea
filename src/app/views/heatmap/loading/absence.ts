import { pictureOf } from '../../../../measure/tiles/overview';
import type { Sheet } from '../../../../measure/tiles/sheet';
import { countOf, hasValues, type Tensor } from '../../../../model/tensor';
import { formatShape } from '../../../../model/wording';
import { useSnapshot } from '../../../state/session';

/** Why a tensor's values cannot be shown. */
export interface Absence {
  readonly state: 'empty' | 'error';
  readonly title: string;
  readonly reason: string;
}

function absenceOf(tensor: Tensor, failures: ReadonlyMap<string, string>): Absence | undefined {
  const { id, values, shape } = tensor;
  const fault = values.kind === 'unreadable' ? values.reason : failures.get(id);
  if (fault) return { state: 'error', title: 'Its values cannot be read', reason: fault };
  if (values.kind === 'derived')
    return values.inputs.map((input) => absenceOf(input, failures)).findLast(Boolean);
  if (countOf(shape) === 0)
    return {
      state: 'empty',
      title: 'This tensor is empty',
      reason: `Its shape, ${formatShape(shape)}, holds no values.`,
    };
  return values.kind === 'absent'
    ? { state: 'empty', title: 'Full values are absent', reason: values.reason }
    : undefined;
}

/** Of the first of the tensors that has one. */
export function useAbsence(...tensors: readonly Tensor[]): Absence | undefined {
  const { failures } = useSnapshot((snapshot) => snapshot.measurements);
  return tensors.map((tensor) => absenceOf(tensor, failures)).find(Boolean);
}

/** The only sheet on which a tensor without values can be drawn, if it has an overview. */
export function storedSheetOf(tensor: Tensor): Sheet | undefined {
  const overview = hasValues(tensor) ? undefined : tensor.portrait?.overview;
  return overview && pictureOf(tensor.shape, overview)?.sheet;
}
