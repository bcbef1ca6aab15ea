// A model in a few figures: the Overview's card and the report's `model`.
import { max, rollups, sum } from 'd3';
import type { Checkpoint } from '../../model/checkpoint';
import { isTrained } from '../../model/classes';
import { DTYPES, isDType } from '../../model/dtypes';
import { memoised } from '../../model/memo';
import { countOf, type Tensor } from '../../model/tensor';
import { architectureOf, modelTensors } from './architecture';
import { tiedIn } from './tied';

/** Null where neither the shapes nor the settings say. */
export interface ModelCard {
  readonly family: string | null;
  /** As the settings give it: `llama`, `whisper`. */
  readonly type: string | null;
  /** Tied weights count once. */
  readonly parameters: number;
  /** Those that one token passes through, in a mixture of experts. */
  readonly activeParameters: number | null;
  /** False where some weights are missing, so that there are more parameters. */
  readonly whole: boolean;
  readonly layers: number | null;
  readonly decoderLayers: number | null;
  readonly width: number | null;
  readonly heads: number | null;
  readonly keyValueHeads: number | null;
  readonly experts: number | null;
  readonly activeExperts: number | null;
  readonly vocabulary: number | null;
  readonly context: number | null;
  readonly quantisation: string | null;
}

const sizeOf = ({ dtype, shape }: Tensor): number => (dtype === 'unknown' ? 0 : countOf(shape));

/** The quantised types, the one that holds the most values first. */
function quantisedTypes(parameters: readonly Tensor[]): string | null {
  const isQuantised = ({ dtype, quantised }: Tensor): boolean =>
    quantised !== undefined ||
    dtype.startsWith('f8') ||
    (isDType(dtype) && ['block', 'affine'].includes(DTYPES[dtype].kind));
  const types = rollups(
    parameters.filter(isQuantised),
    (alike) => sum(alike, sizeOf),
    ({ dtype, quantised }) => quantised?.scheme ?? dtype,
  );
  types.sort((a, b) => b[1] - a[1]);
  return types.map(([dtype]) => dtype).join(', ') || null;
}

/** Null for a checkpoint without weights. */
export const cardOf = memoised((checkpoint: Checkpoint): ModelCard | null => {
  const { family, parts, partOf, settings } = architectureOf(checkpoint);
  const tied = tiedIn(checkpoint);
  const weights = modelTensors(checkpoint.tensors).filter(
    (it) => (isTrained(it) || partOf.get(it)?.tensors[0] === it) && !tied.has(it),
  );
  if (weights.length === 0) return null;
  const parameters = sum(weights, sizeOf);
  const shapeOf = (wanted: string): readonly number[] =>
    parts.find(({ role }) => role === wanted)?.tensors[0]?.shape ?? [];
  const blocksIn = (isDecoder: boolean): number | undefined =>
    new Set(
      parts
        .filter(({ block, expert }) => block !== '' && expert === undefined)
        .map(({ block }) => block)
        .filter((block) => /(^|[./])decoder\./.test(block) === isDecoder),
    ).size || undefined;
  const routed = weights.filter(
    (tensor) => partOf.get(tensor)?.expert !== undefined || /\.experts\.|_exps\./.test(tensor.name),
  );
  const numbered = max(parts, ({ expert }) => expert);
  const experts =
    routed.length === 0 ? undefined : numbered === undefined ? settings.experts : numbered + 1;
  const { activeExperts } = experts ? settings : {};
  const [rows, width] = shapeOf('embedding');
  return {
    family: family ?? null,
    type: settings.type ?? null,
    parameters,
    activeParameters:
      experts && activeExperts
        ? Math.round(parameters - sum(routed, sizeOf) * (1 - activeExperts / experts))
        : null,
    whole:
      !parts.some(({ isMissing }) => isMissing) && !weights.some((it) => it.dtype === 'unknown'),
    layers: blocksIn(false) ?? settings.layers ?? null,
    decoderLayers: blocksIn(true) ?? settings.decoderLayers ?? null,
    width: width ?? settings.width ?? shapeOf('patches')[0] ?? null,
    heads: settings.heads ?? null,
    keyValueHeads: settings.keyHeads ?? null,
    experts: experts ?? null,
    activeExperts: activeExperts ?? null,
    vocabulary: rows ?? settings.vocabulary ?? null,
    context: settings.context ?? (rows && shapeOf('positions')[0]) ?? null,
    quantisation: quantisedTypes(weights) ?? settings.quantisation ?? null,
  };
});
