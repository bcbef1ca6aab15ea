// Which model a checkpoint holds, as far as its names and settings prove it.
import { group } from 'd3';
import type { Checkpoint } from '../../model/checkpoint';
import { classOf } from '../../model/classes';
import { memoisedLately } from '../../model/memo';
import type { Tensor } from '../../model/tensor';
import { DECODERS } from './decoders';
import { ENCODERS } from './encoders';
import type { Family } from './flow';
import { hasLayersOf, partsOf, type Part } from './match';
import { moduleTree, type Module } from './modules';
import { settingsOf, type Settings } from './settings';
import { VISION } from './vision';

const FAMILIES = [...DECODERS, ...ENCODERS, ...VISION];

/** Wrappers such as `state_dict/module.base_model.model.model.` go this deep. */
const MOST_WRAPPERS = 7;
const MOST_ROOTS = 256;

export interface Architecture {
  readonly settings: Settings;
  /** `Llama`, or `Llama-like` where only the names tell. Absent where the flow is not known. */
  readonly family?: string;
  /** The name of its flow, which a model keeps under every library's names: `Llama-like`. */
  readonly flow?: string;
  /** In the order of the flow. Empty where that is not known. */
  readonly parts: readonly Part[];
  readonly partOf: ReadonlyMap<Tensor, Part>;
}

/** The model's own arrays: no optimizer state, and no moving average beside it. */
export function modelTensors(tensors: readonly Tensor[]): Tensor[] {
  const weights = tensors.filter(({ role }) => role === 'weight');
  const own = weights.filter((tensor) => {
    const found = classOf(tensor);
    return found.kind !== 'weight' || !found.isAverage;
  });
  return own.some((tensor) => classOf(tensor).kind === 'weight') ? own : weights;
}

function titleIn({ types }: Family, type: string): string | undefined {
  return Object.entries(types).find(([pattern]) => RegExp(`^(${pattern})$`).test(type))?.[1];
}

/** The modules that a model may begin at, the outermost first. */
function rootsIn(tree: Module): Module[] {
  const roots = [tree];
  for (let depth = 0, from = 0; depth < MOST_WRAPPERS; depth++) {
    for (const root of roots.slice(from, (from = roots.length))) {
      for (const [key, child] of root.children)
        if (!/^\d+$/.test(key) && roots.length < MOST_ROOTS && child.children.size > 0)
          roots.push(child);
    }
  }
  return roots;
}

/** Names alone prove a family only by a layer that has every part of it. */
function hasWholeLayer(parts: readonly Part[]): boolean {
  const layers = group(
    parts.filter(({ layer }) => layer !== undefined),
    ({ layer }) => layer,
  );
  return [...layers.values()].some((layer) => !layer.some(({ isMissing }) => isMissing));
}

const lacksOuterPart = (parts: readonly Part[]): boolean =>
  parts.some(({ layer, isMissing }) => isMissing && layer === undefined);

export function recognise(tensors: readonly Tensor[], settings: Settings): Architecture {
  const { type } = settings;
  const families = FAMILIES.filter((family) => type === undefined || titleIn(family, type));
  const roots = families.length > 0 ? rootsIn(moduleTree(modelTensors(tensors))) : [];
  for (const root of roots) {
    for (const family of families.filter((it) => hasLayersOf(it, root))) {
      const parts = partsOf(family, root, settings);
      if (!parts?.some(({ layer, tensors: own }) => layer !== undefined && own.length > 0))
        continue;
      if (type === undefined && (!hasWholeLayer(parts) || lacksOuterPart(parts))) continue;
      const partOf = new Map<Tensor, Part>();
      for (const part of parts)
        for (const tensor of part.tensors) if (!partOf.has(tensor)) partOf.set(tensor, part);
      return {
        settings,
        family: type ? titleIn(family, type) : family.name,
        flow: family.name,
        parts,
        partOf,
      };
    }
  }
  return { settings, parts: [], partOf: new Map() };
}

export const architectureOf = memoisedLately(
  (checkpoint: Pick<Checkpoint, 'tensors' | 'details'>) =>
    recognise(checkpoint.tensors, settingsOf(checkpoint)),
);
