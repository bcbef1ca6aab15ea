// Shapes that the user gives to tensors stored as flat lists. Each holds for its name across the run.
import { useMemo } from 'react';
import { reshapedOf } from '../../model/derived';
import { LIMITS } from '../../model/limits';
import { countOf, hasValues, type Shape, type Tensor } from '../../model/tensor';
import { formatCount, plural } from '../../model/wording';
import { textsParam } from './param-kinds';
import { readParam, useParam, writeParam } from './params';

/** A tensor's name, then its shape as typed, and so on. */
const SHAPES = textsParam('shapes');

/** Reads `64×?`, `64x-1`, `(8, 8, ?)` and the like, as a shape for `count` values. */
export function parseShape(text: string, count: number): { shape: Shape } | { fault: string } {
  const words = text.split(/[\s×xX*,()[\]]+/).filter(Boolean);
  const isOpen = (word: string): boolean => word === '?' || word === '-1';
  if (
    words.length === 0 ||
    words.length > LIMITS.axes.max ||
    !words.every((word) => isOpen(word) || /^[1-9]\d*$/.test(word))
  )
    return { fault: 'Write sizes such as 64×?.' };
  const given = words.filter((word) => !isOpen(word)).map(Number);
  const open = words.length - given.length;
  if (open > 1) return { fault: 'Only one size can be left open.' };
  const product = countOf(given);
  if (open === 0 && product !== count)
    return {
      fault: `That shape holds ${plural(product, 'value')}, and the tensor ${formatCount(count)}.`,
    };
  if (count % product !== 0)
    return { fault: `${plural(count, 'value')} do not divide by ${formatCount(product)}.` };
  return { shape: words.map((word) => (isOpen(word) ? count / product : Number(word))) };
}

export const canShape = (tensor: Tensor): boolean => tensor.shapeless === true && hasValues(tensor);

function textFor(shapes: readonly string[], name: string): string {
  return shapes.find((_, at) => at % 2 === 1 && shapes[at - 1] === name) ?? '';
}

export function useShapeText(name: string): string {
  return textFor(useParam(SHAPES)[0], name);
}

/** Empty text takes the shape away. */
export function giveShape(name: string, text: string): void {
  const others = readParam(SHAPES).filter((_, at, shapes) => shapes[at - (at % 2)] !== name);
  writeParam(SHAPES, text === '' ? others : [...others, name, text]);
}

/** Gives a tensor the user's shape, where there is one and it fits. */
export function useShaper(): (tensor: Tensor) => Tensor {
  const [shapes] = useParam(SHAPES);
  return useMemo(
    () => (tensor) => {
      const text = canShape(tensor) ? textFor(shapes, tensor.name) : '';
      const parsed = text === '' ? undefined : parseShape(text, countOf(tensor.shape));
      return parsed && 'shape' in parsed ? reshapedOf(tensor, parsed.shape) : tensor;
    },
    [shapes],
  );
}
