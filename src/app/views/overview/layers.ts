// Weights as a table of layers by kind, and how far each cell lies from the rest of its row.
import { maxIndex, median } from 'd3';
import { modelTensors } from '../../state/architecture';
import { isTrained } from '../../../model/classes';
import type { Tensor } from '../../../model/tensor';

export interface Kind {
  readonly name: string;
  /** By layer. A layer has many of a kind where it has experts. */
  readonly layers: ReadonlyMap<number, readonly Tensor[]>;
}

/** Layers that are numbered together, such as an encoder's. */
export interface Stack {
  readonly name: string;
  readonly numbers: readonly number[];
  readonly kinds: readonly Kind[];
}

const LAYERED = /^(.*?(?:^|[./_]))(\d{1,4})[./](.+)$/;

export function stacksOf(tensors: readonly Tensor[]): Stack[] {
  const stacks = new Map<string, Map<string, Map<number, Tensor[]>>>();
  for (const tensor of modelTensors(tensors).filter(isTrained)) {
    const [, stem, number, rest] = LAYERED.exec(tensor.name) ?? [];
    if (stem === undefined || rest === undefined) continue;
    const kind = rest.replace(/(?<=experts[./_])\d+/, '*').replace(/\.weight$/, '');
    const kinds = stacks.get(stem) ?? stacks.set(stem, new Map()).get(stem)!;
    const layers = kinds.get(kind) ?? kinds.set(kind, new Map()).get(kind)!;
    const alike = layers.get(Number(number));
    if (alike) alike.push(tensor);
    else layers.set(Number(number), [tensor]);
  }
  return [...stacks].flatMap(([stem, named]) => {
    const kinds = [...named].map(([name, layers]) => ({ name, layers }));
    const numbers = [...new Set(kinds.flatMap(({ layers }) => [...layers.keys()]))];
    numbers.sort((a, b) => a - b);
    return numbers.length > 1 ? { name: stem.slice(0, -1), numbers, kinds } : [];
  });
}

export interface Reading {
  readonly tensor: Tensor;
  readonly value?: number;
  /** The value over the median of its kind. */
  readonly ratio?: number;
}

/** Of several weights in one cell the oddest stands for it, so that no dead expert is hidden. */
export function readingsOf(
  { layers }: Kind,
  valueOf: (tensor: Tensor) => number | undefined,
): Map<number, Reading> {
  const cells = [...layers].map(([layer, alike]) => ({ layer, alike, values: alike.map(valueOf) }));
  const typical = median(cells.flatMap(({ values }) => values));
  const ratioOf = (value: number): number => (value === typical ? 1 : value / typical!);
  const oddness = (value: number | undefined): number =>
    value === undefined ? 0 : Math.abs(Math.log(ratioOf(value)));
  return new Map(
    cells.map(({ layer, alike, values }): [number, Reading] => {
      const at = Math.max(maxIndex(values, oddness), 0);
      const [tensor, value] = [alike[at]!, values[at]];
      const isKnown = value !== undefined && typical !== undefined;
      return [layer, isKnown ? { tensor, value, ratio: ratioOf(value) } : { tensor }];
    }),
  );
}
