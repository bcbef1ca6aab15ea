import { Maximize, SquareDashed, ZoomIn, ZoomOut } from 'lucide-react';
import { useCallback, useMemo, useRef, useState, type ReactNode } from 'react';
import { shownName, hasValues, type Tensor } from '../../../model/tensor';
import { formatShape } from '../../../model/wording';
import { useSize } from '../../kit/canvas';
import { Button } from '../../kit/controls';
import { Toolbar } from '../../kit/Toolbar';
import { useKeys } from '../../kit/use-keys';
import { ColourMenu } from './colour/ColourMenu';
import { FindMenu } from './cursor/FindMenu';
import { Footer } from './controls/Footer';
import { binOf } from './camera/frame';
import styles from './Heatmap.module.css';
import { LayoutControls } from './controls/LayoutControls';
import type { Sign } from './colour/Legend';
import { arrange, Panes } from './Panes';
import { pngOf } from './save/png';
import type { Subject } from './cursor/Readout';
import { SaveMenu } from './save/SaveMenu';
import { REDUCTION_NAMES } from './cursor/Tooltip';
import { useCamera } from './camera/use-camera';
import { useCursor, type Cursor } from './cursor/use-cursor';
import { useDials } from './controls/use-dials';
import { useFinder } from './cursor/use-finder';
import { useLayout } from './controls/use-layout';
import { useMarks } from './loading/use-marks';
import { usePictures } from './loading/use-pictures';
import { isTransposed, sliceText } from './save/naming';

interface HeatmapProps {
  /** Of one shape, with values or an overview. Searching, selecting and saving take the last. */
  readonly subjects: readonly Subject[];
  /** The last, before the user gave it a shape. */
  readonly flat: Tensor;
  /** The checkpoint that it is of, or the two that are compared: for saved files. */
  readonly origin: string;
  /** Differences up to this are drawn as none. */
  readonly quiet?: number;
  /** Stands first in the bar above the pictures. */
  readonly children?: ReactNode;
}

/** One tensor, or several that zoom together, with all that steers them. */
export function Heatmap({ subjects, flat, origin, quiet = 0, children }: HeatmapProps): ReactNode {
  const tensors = subjects.map(({ tensor }) => tensor);
  const tensor = tensors.at(-1)!;
  const layout = useLayout(tensors);
  const { sheet, isLine, isFixed } = layout;
  const [measure, area] = useSize();
  const arrangement = useMemo(
    () => arrange(layout, area, subjects.length),
    [layout, area, subjects.length],
  );
  const setting = useMemo(() => {
    const { room } = arrangement.margins;
    return Math.min(...room) > 0 ? { size: sheet.size, room, fills: isLine } : null;
  }, [arrangement, sheet, isLine]);
  const steering = useCamera(setting, JSON.stringify([tensor.name, sheet.size]));
  const { frame, move, flyTo } = steering;
  const shown = usePictures(tensors, sheet, frame);
  const dialsOfPanes = useDials(tensors, shown, quiet);
  const dials = [...new Set(dialsOfPanes)];
  const panes = useRef<HTMLDivElement>(null);
  const picking = useCursor(sheet, steering);
  const cursor: Cursor = {
    ...picking,
    jumpTo(index) {
      picking.jumpTo(index);
      // The arrow keys should go on from the value that was found.
      if (panes.current?.contains(document.activeElement)) return;
      const plots = panes.current?.querySelectorAll<HTMLElement>('[role=application]') ?? [];
      [...plots].at(-1)?.focus({ preventScroll: true });
    },
  };
  const finder = useFinder(tensor, sheet, frame, cursor);
  const [selects, setSelects] = useState(false);
  useMarks(tensor.id, shown);
  useKeys({ '0': () => flyTo(null), '+': () => move(2), '=': () => move(2), '-': () => move(0.5) });

  const [signsOfPanes, setSigns] = useState<Readonly<Record<number, readonly Sign[]>>>({});
  const onDrawn = useCallback(
    (pane: number, drawn: readonly Sign[]) =>
      setSigns((old) => (old[pane]?.join() === drawn.join() ? old : { ...old, [pane]: drawn })),
    [],
  );
  const signs = [...new Set(subjects.flatMap((_, pane) => signsOfPanes[pane] ?? []))];
  const bin =
    frame && !isLine && !isFixed && binOf(frame).some((cells) => cells > 1) ? binOf(frame) : null;

  function picture(): Promise<Blob> {
    const { reduction, scale } = dials[0]!.colouring;
    const qualities = shown.pictures.map(({ quality }) => quality);
    const notes = [
      qualities.includes('sampled') && 'Sampled',
      qualities.includes('stored') && 'Stored overview',
      bin && `${REDUCTION_NAMES[reduction]} of ${bin.join('×')} values`,
      scale !== 'linear' && `${scale} scale`,
    ];
    return pngOf(panes.current!, {
      title: [
        origin,
        shownName(tensor),
        flat.differenceIn ?? flat.dtype,
        formatShape(tensor.shape),
        sliceText(sheet),
        isTransposed(sheet) && 'transposed',
      ]
        .filter(Boolean)
        .join(' · '),
      note: notes.filter(Boolean).join(' · '),
      signs,
      bars: isLine
        ? []
        : dials.map(({ title, colouring }) => ({
            title: dials.length > 1 ? title : undefined,
            colouring,
          })),
    });
  }

  return (
    <div className={styles.heatmap}>
      <Toolbar>
        {hasValues(tensor) && (
          <FindMenu
            tensor={tensor}
            finder={finder}
            showsNan={signsOfPanes[subjects.length - 1]?.includes('nan') ?? false}
            onJump={cursor.jumpTo}
          />
        )}
        <ColourMenu dials={dials} />
        <SaveMenu
          tensor={tensor}
          origin={origin}
          sheet={sheet}
          selection={cursor.box}
          picture={picture}
        />
      </Toolbar>
      <div className={styles.header}>
        <div>
          {children}
          <LayoutControls layout={layout} flat={flat} />
        </div>
        <div role="group" aria-label="View">
          <Button
            look="quiet"
            aria-label="Drag to select"
            aria-pressed={selects}
            onClick={() => setSelects(!selects)}
          >
            <SquareDashed size={15} />
          </Button>
          <Button look="quiet" aria-label="Zoom out" onClick={() => move(0.5)}>
            <ZoomOut size={15} />
          </Button>
          <Button look="quiet" aria-label="Zoom in" onClick={() => move(2)}>
            <ZoomIn size={15} />
          </Button>
          <Button look="quiet" aria-label="Fit" onClick={() => flyTo(null)}>
            <Maximize size={15} />
          </Button>
        </div>
      </div>
      <div ref={measure} className={styles.area}>
        <Panes
          ref={panes}
          subjects={subjects}
          meanings={layout.meanings}
          pictures={shown.pictures}
          dials={dialsOfPanes}
          arrangement={arrangement}
          handles={{ sheet, steering, cursor, selects, onPick: finder.pick }}
          onDrawn={onDrawn}
        />
      </div>
      <Footer dials={isLine ? [] : dials} signs={signs} shown={shown} bin={bin} />
    </div>
  );
}
