import { ArrowRightLeft } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import {
  ALL,
  isVector,
  longAxesOf,
  otherOf,
  type Direction,
  type Sheet,
} from '../../../../measure/tiles/sheet';
import { countOf, type Tensor } from '../../../../model/tensor';
import { formatCount } from '../../../../model/wording';
import { writeParam } from '../../../state/params';
import { canShape, giveShape, parseShape, useShapeText } from '../../../state/shapes';
import { Button, Segmented, Select } from '../../../kit/controls';
import styles from './LayoutControls.module.css';
import { ANCHOR, AXES, LINE, SLICE, WRAP, writeOwned, ZOOM } from '../settings';
import { TypedField } from './TypedField';
import type { Layout } from './use-layout';

/** These mean nothing on another sheet. */
function forgetView(): void {
  writeOwned(ZOOM, null);
  writeOwned(ANCHOR, null);
}

function AxisPickers({ sheet: { shape, axes } }: { sheet: Sheet }): ReactNode {
  const long = longAxesOf(shape);
  function choose(d: Direction, axis: number): void {
    const other = axes[otherOf(d)] === axis ? axes[d] : axes[otherOf(d)];
    forgetView();
    writeOwned(AXES, d === 0 ? [axis, other] : [other, axis]);
  }
  const nameOf = (axis: number): string => `axis ${axis} (size ${formatCount(shape[axis]!)})`;
  const picker = (d: Direction, label: string): ReactNode => (
    <span className={styles.group}>
      {label}
      {long.length > 2 ? (
        <Select
          label={`Axis of the ${label}`}
          value={String(axes[d])}
          options={long.map((axis) => [String(axis), nameOf(axis)])}
          onChange={(axis) => choose(d, Number(axis))}
        />
      ) : (
        <strong>{nameOf(axes[d])}</strong>
      )}
    </span>
  );
  return (
    <span className={styles.pickers}>
      {picker(0, 'rows')}
      <Button look="quiet" aria-label="Transpose" onClick={() => choose(0, axes[1])}>
        <ArrowRightLeft size={14} />
      </Button>
      {picker(1, 'columns')}
    </span>
  );
}

function Slider({ sheet: { shape, slice }, axis }: { sheet: Sheet; axis: number }): ReactNode {
  const at = slice[axis]!;
  const last = shape[axis]! - 1;
  function choose(index: number): void {
    if (index === ALL || at === ALL) forgetView();
    const next = slice.with(axis, index);
    writeOwned(SLICE, next.every((fixed) => fixed === ALL) ? null : next);
  }
  return (
    <span className={styles.group}>
      axis {axis}
      <input
        type="range"
        aria-label={`Slice of axis ${axis}`}
        max={last}
        value={Math.max(at, 0)}
        data-idle={at === ALL}
        onChange={({ target }) => choose(target.valueAsNumber)}
      />
      {at !== ALL && <strong style={{ minWidth: `${String(last).length}ch` }}>{at}</strong>}
      <Button
        aria-pressed={at === ALL}
        title={`Show all of axis ${axis} side by side`}
        onClick={() => choose(at === ALL ? 0 : ALL)}
      >
        All {formatCount(last + 1)}
      </Button>
    </span>
  );
}

function VectorControls({ sheet, isLine }: Layout): ReactNode {
  function wrap(text: string): boolean {
    const width = text === '' ? null : WRAP.parse(text);
    if (width === undefined) return false;
    forgetView();
    writeOwned(WRAP, width);
    return true;
  }
  return (
    <span className={styles.group}>
      <Segmented
        label="Draw as"
        value={isLine ? 'line' : 'cells'}
        options={[
          ['cells', 'Cells'],
          ['line', 'Line'],
        ]}
        onChange={(kind) => {
          forgetView();
          writeParam(LINE, kind === 'line');
        }}
      />
      {!isLine && (
        <span className={styles.group}>
          wrap at{' '}
          <TypedField
            aria-label="Wrap at"
            size={4}
            inputMode="numeric"
            value={String(sheet.across)}
            onCommit={wrap}
          />
        </span>
      )}
    </span>
  );
}

/** For a tensor that its file stores as a flat list. */
function ShapeField({ tensor }: { tensor: Tensor }): ReactNode {
  const text = useShapeText(tensor.name);
  const [typed, setTyped] = useState<string>();
  const faultOf = (shape: string): string | undefined => {
    const parsed = parseShape(shape, countOf(tensor.shape));
    return shape !== '' && 'fault' in parsed ? parsed.fault : undefined;
  };
  function commit(shape: string): boolean {
    const isSound = !faultOf(shape);
    setTyped(isSound ? undefined : shape);
    if (!isSound) return false;
    forgetView();
    giveShape(tensor.name, shape);
    return true;
  }
  const fault = faultOf(typed ?? text);
  return (
    <>
      <span className={styles.group}>
        shape{' '}
        <TypedField aria-label="Shape" size={9} placeholder="64×?" value={text} onCommit={commit} />
      </span>
      {fault && (
        <span role="alert" className={styles.fault}>
          {fault}
        </span>
      )}
    </>
  );
}

/** How the tensor lies on the sheet. `flat` is the tensor as its file has it. */
export function LayoutControls({ layout, flat }: { layout: Layout; flat: Tensor }): ReactNode {
  const { sheet } = layout;
  const others = longAxesOf(sheet.shape).filter((axis) => !sheet.axes.includes(axis));
  if (layout.isFixed || countOf(sheet.shape) === 1) return null;
  return (
    <>
      {canShape(flat) && <ShapeField key={flat.name} tensor={flat} />}
      {isVector(sheet) ? (
        <VectorControls {...layout} />
      ) : (
        <>
          <AxisPickers sheet={sheet} />
          {others.length > 0 && (
            <span className={styles.sliders}>
              {others.map((axis) => (
                <Slider key={axis} sheet={sheet} axis={axis} />
              ))}
            </span>
          )}
        </>
      )}
    </>
  );
}
