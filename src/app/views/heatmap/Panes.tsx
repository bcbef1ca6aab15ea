import { useState, type ReactNode, type Ref } from 'react';
import { cellOf, indexAt, type Pair } from '../../../measure/tiles/sheet';
import { formatShape } from '../../../model/wording';
import type { Size } from '../../kit/canvas';
import { Placeholder } from '../../kit/panels';
import type { Dial } from './colour/ColourMenu';
import { CursorCard } from './cursor/CursorCard';
import { cellAt, pixelAt, pixelsOf } from './camera/frame';
import styles from './Heatmap.module.css';
import type { Sign } from './colour/Legend';
import { marginsOf, type Margins } from './draw/margins';
import { Pane } from './Pane';
import type { Subject } from './cursor/Readout';
import type { Picture } from './loading/tile-loader';
import { Tooltip } from './cursor/Tooltip';
import type { Handles } from './camera/use-gestures';
import type { Layout } from './controls/use-layout';
import { shownName } from '../../../model/tensor';
import type { Meanings } from '../../../model/axes';

const CAPTION_PIXELS = 22;
/** In a narrower pane, the checkpoint's name has a line of its own. */
const NARROW_PIXELS = 200;
const GAP_PIXELS = 10;

/** How the panes share their area. They are all of one size. */
export interface Arrangement {
  readonly isStacked: boolean;
  readonly size: Size;
  readonly margins: Margins;
}

/** Side by side, unless one above another shows the sheet much larger. */
export function arrange(layout: Layout, { width, height }: Size, panes: number): Arrangement {
  const caption = panes > 1 ? CAPTION_PIXELS : 0;
  const share = (length: number): number => Math.floor((length - GAP_PIXELS * (panes - 1)) / panes);
  const [beside, stacked] = [
    { width: share(width), height: height - caption },
    { width, height: share(height) - caption },
  ].map((size, at) => ({ isStacked: at === 1, size, margins: marginsOf(layout, size) }));
  const zoomOf = ({ margins: { room } }: Arrangement): number =>
    Math.min(room[0] / layout.sheet.size[0], room[1] / layout.sheet.size[1]);
  return zoomOf(stacked!) > 1.2 * zoomOf(beside!) ? stacked! : beside!;
}

interface PanesProps {
  readonly ref: Ref<HTMLDivElement>;
  readonly subjects: readonly Subject[];
  readonly meanings: Meanings;
  readonly pictures: readonly Picture[];
  readonly dials: readonly Dial[];
  readonly arrangement: Arrangement;
  readonly handles: Omit<Handles, 'onHover'>;
  readonly onDrawn: (pane: number, signs: readonly Sign[]) => void;
}

/** The pictures, which share one frame, one cursor and one pointer. */
export function Panes({
  ref,
  subjects,
  meanings,
  pictures,
  dials,
  arrangement,
  handles,
  onDrawn,
}: PanesProps): ReactNode {
  const {
    sheet,
    cursor,
    steering: { frame },
  } = handles;
  const { isStacked, size, margins } = arrangement;
  const [hover, setHover] = useState<{ pane: number; pixel: Pair } | null>(null);
  const hovered =
    frame && hover && hover.pane < subjects.length
      ? indexAt(sheet, cellAt(frame, hover.pixel))
      : null;
  const failure = pictures.find(({ error }) => error)?.error;

  function placeOf(pane: number, [y, x]: Pair): [number, number] {
    const [down, across] = [
      (y + margins.corner[0]) / size.height,
      (x + margins.corner[1]) / size.width,
    ];
    return isStacked
      ? [(pane + down) / subjects.length, across]
      : [down, (pane + across) / subjects.length];
  }
  const isCursorHigh =
    frame && cursor.index && pixelAt(frame, cellOf(sheet, cursor.index))[0] < frame.room[0] / 3;

  return (
    <div
      ref={ref}
      className={styles.panes}
      style={{ flexDirection: isStacked ? 'column' : 'row', gap: GAP_PIXELS }}
    >
      {failure && (
        <Placeholder state="error" title="Its values cannot be read">
          {failure}
        </Placeholder>
      )}
      {frame &&
        !failure &&
        subjects.map(({ tensor, title, detail }, pane) => (
          <figure key={pane}>
            {title && (
              <figcaption
                data-narrow={size.width < NARROW_PIXELS}
                style={{
                  height: CAPTION_PIXELS,
                  paddingLeft:
                    size.width < NARROW_PIXELS ? 0 : margins.corner[1] + pixelsOf(frame).start[1],
                  width: size.width,
                  translate: `0 ${Math.round(pixelsOf(frame).start[0])}px`,
                }}
              >
                <strong>{title}</strong> {detail}
              </figcaption>
            )}
            <div style={size}>
              <Pane
                id={pane}
                label={`${title ?? 'Heatmap'} of ${shownName(tensor)}, ${formatShape(tensor.shape)}`}
                size={size}
                margins={margins}
                meanings={meanings}
                frame={frame}
                picture={pictures[pane]!}
                colouring={dials[pane]!.colouring}
                isLocked={dials[pane]!.isLocked}
                hovered={hovered}
                handles={{ ...handles, onHover: (pixel) => setHover(pixel && { pane, pixel }) }}
                onDrawn={onDrawn}
              />
            </div>
          </figure>
        ))}
      {hover && hovered && !failure && (
        <Tooltip
          subjects={subjects}
          meanings={meanings}
          picture={pictures[hover.pane]!}
          sheet={sheet}
          reduction={dials[0]!.colouring.reduction}
          index={hovered}
          place={placeOf(hover.pane, hover.pixel)}
        />
      )}
      <CursorCard
        subjects={subjects}
        meanings={meanings}
        cursor={cursor}
        isStacked={isStacked}
        corner={isCursorHigh ? 'bottom' : 'top'}
      />
    </div>
  );
}
