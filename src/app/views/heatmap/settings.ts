// What a link holds of a heatmap.
import { range } from 'd3';
import { useCallback, useMemo } from 'react';
import { REDUCTIONS } from '../../../measure/tiles/tile';
import {
  choiceParam,
  flagParam,
  numberParam,
  numbersParam,
  textsParam,
} from '../../state/param-kinds';
import {
  readParam,
  useParam,
  useViewState,
  writeParam,
  writeTexts,
  type Param,
} from '../../state/params';
import { TENSOR } from '../../state/selection';
import type { Style } from './colour/colouring';
import { MAPS } from './colour/colours';
import { SCALES, type Range } from './colour/range';

export const REDUCTION = choiceParam('pixel', REDUCTIONS);
export const SCALE = choiceParam('scale', SCALES);
export const MAP = choiceParam('map', MAPS);
export const INVERTED = flagParam('invert');
export const LINE = flagParam('line');

export function useStyle(): Style {
  const [reduction] = useParam(REDUCTION);
  const [scale] = useParam(SCALE);
  const [map] = useParam(MAP);
  const [inverted] = useParam(INVERTED);
  return useMemo(() => ({ reduction, scale, map, inverted }), [reduction, scale, map, inverted]);
}

function rangeParam(name: string): Param<Range | null> {
  const numbers = numbersParam(name, ([low, high, unit]) => low! < high! && unit! > 0);
  return {
    name,
    fallback: null,
    parse(text) {
      const [low, high, unit] = numbers.parse(text) ?? [];
      return unit === undefined ? undefined : { low: low!, high: high!, unit };
    },
    print: (own) => numbers.print(own && [own.low, own.high, own.unit]),
  };
}

const areIntegers = (values: readonly number[]): boolean => values.every(Number.isSafeInteger);

export const RANGE = rangeParam('range');
export const DIFFERENCE_RANGE = rangeParam('diffrange');
export const AXES = numbersParam('axes', (axes) => axes.length === 2 && areIntegers(axes));
export const SLICE = numbersParam('slice', areIntegers);
export const WRAP = numberParam(
  'wrap',
  null,
  (panels) => Number.isSafeInteger(panels) && panels > 0,
);
/** The row and the column in the middle, and the pixels to a cell. */
export const ZOOM = numbersParam('zoom', (camera) => camera.length === 3 && camera[2]! > 0);
export const CURSOR = numbersParam('at', areIntegers);
/** The index of the corner opposite the cursor. */
export const ANCHOR = numbersParam('from', areIntegers);

/** These belong to one tensor, which `OWNER` names: they hold across the run, and for no other. */
const OWNED = [RANGE, DIFFERENCE_RANGE, AXES, SLICE, WRAP, ZOOM, CURSOR, ANCHOR];
const OWNER = 'of';

const isOwned = (texts: ReadonlyMap<string, string>): boolean =>
  !texts.has(OWNER) || texts.get(OWNER) === texts.get(TENSOR.name);

/** A range takes trouble to choose, so those of other tensors are kept: a name, then one text for each. */
const KEPT = [RANGE, DIFFERENCE_RANGE].map(({ name }) => name);
const OTHERS = textsParam('ranges');
const MOST_OTHERS = 16;

function keptIn(others: readonly string[]): Map<string, readonly string[]> {
  const width = KEPT.length + 1;
  return new Map(
    range(0, others.length, width).map((at) => [others[at]!, others.slice(at + 1, at + width)]),
  );
}

function takeOver(texts: ReadonlyMap<string, string>): void {
  const kept = keptIn(readParam(OTHERS));
  const tensor = texts.get(TENSOR.name) ?? '';
  const own = kept.get(tensor) ?? [];
  const leaving = KEPT.map((name) => texts.get(name) ?? '');
  kept.delete(tensor);
  if (leaving.some(Boolean)) kept.set(texts.get(OWNER)!, leaving);
  writeTexts(Object.fromEntries(OWNED.map(({ name }) => [name, own[KEPT.indexOf(name)] || null])));
  writeParam(OTHERS, [...kept].slice(-MOST_OTHERS).flat(2));
}

export function writeOwned<Value>(param: Param<Value | null>, value: Value | null): void {
  const { texts } = useViewState.getState();
  if (!isOwned(texts)) takeOver(texts);
  writeParam(param, value);
  const isAnySet = OWNED.some(({ name }) => useViewState.getState().texts.has(name));
  writeTexts({
    [OWNER]: isAnySet || readParam(OTHERS).length > 0 ? (texts.get(TENSOR.name) ?? null) : null,
  });
}

export function useOwned<Value>(
  param: Param<Value | null>,
): [Value | null, (value: Value | null) => void] {
  const [value] = useParam(param);
  const [others] = useParam(OTHERS);
  const [tensor] = useParam(TENSOR);
  const applies = useViewState(({ texts }) => isOwned(texts));
  const text = keptIn(others).get(tensor ?? '')?.[KEPT.indexOf(param.name)];
  const kept = useMemo(() => (text ? (param.parse(text) ?? null) : null), [param, text]);
  return [applies ? value : kept, useCallback((next) => writeOwned(param, next), [param])];
}
