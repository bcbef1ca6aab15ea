import { useLayoutEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { sheetOf, type Sheet } from '../../../measure/tiles/sheet';
import { shownName, type Tensor } from '../../../model/tensor';
import { formatShape } from '../../../model/wording';
import { useShaper } from '../../state/shapes';
import { beginFrame, useSize } from '../../kit/canvas';
import { usePalette } from '../../kit/palette';
import { Hint } from '../../kit/panels';
import { storedSheetOf, useAbsence } from './loading/absence';
import { ColourBar } from './colour/ColourBar';
import { isDifference, useColouring } from './colour/colouring';
import { drawPicture } from './draw/draw';
import { frameOf } from './camera/frame';
import { Easel } from './draw/paint';
import { PictureStatus } from './loading/PictureStatus';
import styles from './TensorPreview.module.css';
import { useYieldsToScan } from './loading/use-measured';
import { usePictures } from './loading/use-pictures';

const MAX_HEIGHT = 220;
const MAX_CELL_PIXELS = 44;

function Preview({ tensor, sheet }: { tensor: Tensor; sheet: Sheet }): ReactNode {
  const [measure, { width }] = useSize();
  const [rows, columns] = sheet.size;
  const height = Math.round(
    Math.min(MAX_HEIGHT, rows * MAX_CELL_PIXELS, Math.max(64, (width * rows) / columns)),
  );
  const frame = useMemo(
    () =>
      width > 0
        ? frameOf({ size: [rows, columns], room: [height, width], fills: true }, null)
        : null,
    [rows, columns, width, height],
  );
  const shown = usePictures([tensor], sheet, useYieldsToScan(tensor) ? null : frame);
  const picture = shown.pictures[0]!;
  const colouring = useColouring([tensor], shown, isDifference(tensor));
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [easel] = useState(() => new Easel(Infinity));
  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, { width, height });
    if (context && frame)
      drawPicture(context, { sheet, frame, picture, colouring, palette }, easel);
  }, [width, height, sheet, frame, picture, colouring, palette, easel]);

  if (picture.error) return <Hint>{picture.error}</Hint>;
  return (
    <figure className={styles.preview} ref={measure}>
      <canvas
        ref={canvas}
        style={{ height }}
        role="img"
        aria-label={`Heatmap of ${shownName(tensor)}, ${formatShape(tensor.shape)}`}
      />
      <div className={styles.legend} data-hidden={picture.quality === 'none' || colouring.isUnused}>
        <ColourBar colouring={colouring} />
      </div>
      <PictureStatus {...shown} />
    </figure>
  );
}

/** All of a tensor in a small picture, with its colour bar. */
export function TensorPreview({ tensor: flat }: { tensor: Tensor }): ReactNode {
  const tensor = useShaper()(flat);
  const absence = useAbsence(tensor);
  const stored = storedSheetOf(tensor);
  if (absence && !stored)
    return (
      <Hint>
        {absence.title}. {absence.reason}
      </Hint>
    );
  return <Preview tensor={tensor} sheet={stored ?? sheetOf(tensor.shape)} />;
}
