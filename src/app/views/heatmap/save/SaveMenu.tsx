import type { ReactNode } from 'react';
import { costOf } from '../../../../measure/tiles/cost';
import { wholeOf } from '../../../../values/boxes';
import { UNASKED_FETCH_BYTES } from '../../../../engine/snapshot';
import { toScopeError } from '../../../../model/errors';
import { shownName, hasValues, type Box, type Tensor } from '../../../../model/tensor';
import { formatBytes } from '../../../../model/wording';
import { notify } from '../../../state/notices';
import { backend } from '../../../state/session';
import { download } from '../../../kit/download';
import { MenuItem, Popover } from '../../../kit/overlays';
import { isDifference } from '../colour/colouring';
import styles from '../controls/Menus.module.css';
import { ALL, type Sheet } from '../../../../measure/tiles/sheet';
import { cropOf, transposedOf } from '../../../../model/derived';
import { fileName, isTransposed, sliceText } from './naming';

/** Past this, saving takes long enough to be announced. */
const QUICK_BYTES = 64 * 2 ** 20;

interface SaveProps {
  readonly tensor: Tensor;
  /** The checkpoint that it is of, or the two of a difference. */
  readonly origin: string;
  readonly sheet: Sheet;
  readonly selection: Box | null;
  readonly picture: () => Promise<Blob>;
}

export function SaveMenu({ tensor, origin, sheet, selection, picture }: SaveProps): ReactNode {
  const stem = fileName(origin, shownName(tensor), isDifference(tensor) && 'difference');
  const turned = isTransposed(sheet) && 'transposed';
  const save = (name: string, made: Promise<Blob>): void =>
    void made.then(
      (blob) => download(name, blob),
      (error: unknown) => notify('error', `${name} was not saved. ${toScopeError(error).message}`),
    );

  function itemsFor(
    what: string,
    box: Box | null,
    suffix?: string,
    order?: readonly number[],
  ): ReactNode {
    const { bytes, remoteBytes } = costOf(tensor, box ? [box] : []);
    return (['npy', 'csv'] as const).map((format) => (
      <MenuItem
        key={format}
        disabled={!box || !hasValues(tensor)}
        onClick={() => {
          const name = fileName(stem, suffix, format);
          const part = order ? transposedOf(cropOf(tensor, box!), order) : undefined;
          if (bytes > QUICK_BYTES) notify('plain', `Reading ${formatBytes(bytes)} for ${name}…`);
          save(
            name,
            backend.pool.run(
              `heatmap.${format}`,
              part ? { tensor: part, box: wholeOf(part.shape) } : { tensor, box: box! },
            ),
          );
        }}
      >
        {what} as {format === 'csv' ? 'CSV' : 'npy'}
        {remoteBytes > UNASKED_FETCH_BYTES && (
          <span className={styles.key}>fetches {formatBytes(remoteBytes)}</span>
        )}
      </MenuItem>
    ));
  }

  const place = selection?.start
    .map((from, axis) => `${from}-${from + selection.shape[axis]!}`)
    .join('_');
  const [down, across] = sheet.axes;
  const asShown = turned
    ? [...tensor.shape.keys()].with(down, across).with(across, down)
    : undefined;
  const slice =
    sliceText(sheet) &&
    `slice_${sheet.slice.map((fixed) => (fixed === ALL ? 'all' : fixed)).join('_')}`;
  return (
    <Popover label="Save">
      <MenuItem onClick={() => save(fileName(stem, slice, turned, 'png'), picture())}>
        Picture as PNG
      </MenuItem>
      {itemsFor(isDifference(tensor) ? 'Difference' : 'Tensor', wholeOf(tensor.shape))}
      {itemsFor('Selection', selection, fileName(place, turned), asShown)}
    </Popover>
  );
}
