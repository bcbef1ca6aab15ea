// Puts one weight in the place of the tensors that store it. It runs on a whole checkpoint, since the
// parts may lie in different shards, and only the config beside them says how they count.
import { stableId } from '../../bytes/stable-id';
import { classOf } from '../../model/classes';
import { fieldAt, isDetailMap, type Detail, type DetailMap } from '../../model/detail';
import type { Tensor } from '../../model/tensor';
import { eightBits, fourBits } from './bitsandbytes';
import { fp8, fp8Experts, int8, isFp8 } from './bytewise';
import { awq, gptq } from './gptq';
import { MXFP4 } from './mxfp4';
import { packed } from './packed';
import { Undecodable, type Layer, type Scheme } from './scheme';

/** The first that takes a layer has it. */
const SCHEMES = [fourBits, eightBits, gptq, awq, packed, fp8, int8, fp8Experts, ...MXFP4];

/** What the libraries call packed codes, whatever type they declare them as. */
const CODES = /\.(qweight|q_weight|W_q|weight_packed|codes|trellis|Qidxs|weight\._data(\._data)?)$/;
const SCALES = ['scales', 'weight_scale', 'weight_scales', 'weight_scale_inv'];
const SIGN = new RegExp(
  [CODES, ...SCHEMES.map(({ mark }) => mark)].map(({ source }) => source).join('|'),
);

interface Config {
  readonly method?: string;
  readonly settings?: DetailMap;
}

function configIn(details: DetailMap): Config {
  const config = details.get('config.json');
  const places: [Detail | undefined, string?][] = [
    [fieldAt(config, 'quantization_config')],
    [fieldAt(config, 'text_config', 'quantization_config')],
    [fieldAt(config, 'compression_config')],
    [details.get('quantize_config.json'), 'gptq'],
    [
      details.get('quant_config.json'),
      fieldAt(details.get('quant_config.json'), 'w_bit') ? 'awq' : undefined,
    ],
    [fieldAt(details.get('hf_quant_config.json'), 'quantization'), 'modelopt'],
  ];
  const found = places.filter((place): place is [DetailMap, string?] => isDetailMap(place[0]));
  const method = found
    .map(([settings, implied]) => settings.get('quant_method') ?? implied)
    .find(Boolean);
  return {
    method: typeof method === 'string' ? method.toLowerCase() : undefined,
    settings:
      found.length > 0
        ? new Map(found.toReversed().flatMap(([settings]) => [...settings]))
        : undefined,
  };
}

/** A part whose name the weight takes needs another. */
const storedAs = (name: string, parts: readonly Tensor[]): Tensor[] =>
  parts.map((part) => (part.name === name ? { ...part, name: `${name}.codes` } : part));

function undecoded(name: string, scheme: string, parts: readonly Tensor[], reason: string): Tensor {
  const id = stableId(...parts.map((part) => part.id), reason);
  const values = { kind: 'unreadable', reason } as const;
  const quantised = { scheme, parts: storedAs(name, parts) };
  return { id, name, dtype: 'packed', shape: [], role: 'weight', values, quantised };
}

function weightOf(scheme: Scheme, layer: Layer, name: string, parts: readonly Tensor[]): Tensor {
  const lost = parts.map(({ values }) => values).find((values) => 'reason' in values);
  try {
    const { tensor, dtype } = scheme.dequantise(layer);
    const quantised = { scheme: scheme.name, parts: storedAs(name, parts) };
    const { shape, values, role } = tensor;
    return { id: stableId(tensor.id), name, dtype, shape, role, values: lost ?? values, quantised };
  } catch (error) {
    if (!(error instanceof Undecodable)) throw error;
    const reason = lost?.reason ?? `It is quantised with ${scheme.name}, and ${error.message}.`;
    return undecoded(name, scheme.name, parts, reason);
  }
}

const layerNameOf = (name: string): string =>
  name.replace(CODES.test(name) ? CODES : /\.(weight|kernel)$/, '');

/** The weights that no scheme took, and whose numbers are codes all the same. */
function unknownWeights(
  left: readonly Tensor[],
  { method, settings }: Config,
  hasFp8: boolean,
): Map<Tensor, Tensor> {
  const names = new Set(left.map(({ name }) => name));
  function isCodes(tensor: Tensor): boolean {
    const { name, dtype, shape } = tensor;
    if (tensor.role !== 'weight' || shape.length < 2 || classOf(tensor).kind === 'mask')
      return false;
    if (isFp8(tensor)) return hasFp8 || settings !== undefined;
    if (/\.(qweight|W_q)$/.test(name)) return true;
    if (!/^[iu](8|16|32)$/.test(dtype)) return false;
    return (
      settings !== undefined || SCALES.some((part) => names.has(`${layerNameOf(name)}.${part}`))
    );
  }
  const layers = new Map<string, Tensor[]>();
  for (const tensor of left.filter(isCodes)) {
    const isInLayer = CODES.test(tensor.name) || /\.(weight|kernel)$/.test(tensor.name);
    layers.set(
      isInLayer || tensor.name.endsWith('_proj')
        ? layerNameOf(tensor.name)
        : tensor.name.replace(/\.[^.]*$/, ''),
      [],
    );
  }
  for (const tensor of left) {
    const words = tensor.name.split('.');
    const holders = words.slice(-4).map((_, at) => words.slice(0, words.length - at).join('.'));
    const isOwn = (holder: string): boolean =>
      /^(\.(weight\..*|[^.]*))?$/.test(tensor.name.slice(holder.length));
    const layer = holders.find((holder) => layers.has(holder) && isOwn(holder));
    if (layer !== undefined && words.at(-1) !== 'bias') layers.get(layer)!.push(tensor);
  }
  const scheme = method ?? 'an unnamed scheme';
  const weights = new Map<Tensor, Tensor>();
  for (const [layer, parts] of layers) {
    const why =
      parts.length === 1 && isFp8(parts[0])
        ? 'and its scales are not among the open files'
        : 'whose codes are not decoded';
    const name = names.has(layer) ? layer : `${layer}.weight`;
    const weight = undecoded(name, scheme, parts, `It is quantised with ${scheme}, ${why}.`);
    for (const part of parts) weights.set(part, weight);
  }
  return weights;
}

function withWeights(tensors: readonly Tensor[], config: Config): readonly Tensor[] {
  const free = new Map(tensors.filter(({ role }) => role === 'weight').map((it) => [it.name, it]));
  const weights = new Map<Tensor, Tensor>();
  for (const scheme of SCHEMES) {
    for (const name of free.keys()) {
      if (!scheme.mark.test(name)) continue;
      const prefix = name.replace(scheme.mark, '');
      const layer: Layer = {
        method: config.method,
        setting: (...path) => fieldAt(config.settings, ...path),
        part: (suffix) => free.get(prefix + suffix),
        need(suffix) {
          if (free.has(prefix + suffix)) return free.get(prefix + suffix)!;
          throw new Undecodable(`${prefix}${suffix} is not among the open files`);
        },
      };
      const parts = scheme.parts.flatMap((suffix) => layer.part(suffix) ?? []);
      const rival = !scheme.parts.includes(scheme.weight) && layer.part(scheme.weight);
      if (rival || !scheme.takes(layer)) continue;
      const weight = weightOf(scheme, layer, prefix + scheme.weight, parts);
      for (const part of parts) {
        weights.set(part, weight);
        free.delete(part.name);
      }
    }
  }
  const hasFp8 = [...weights.keys()].some(isFp8);
  const unknown = unknownWeights([...free.values()], config, hasFp8);
  if (weights.size + unknown.size === 0) return tensors;
  return [
    ...new Set(tensors.map((tensor) => weights.get(tensor) ?? unknown.get(tensor) ?? tensor)),
  ];
}

const known = new WeakMap<readonly Tensor[], { key: string; tensors: readonly Tensor[] }>();

export function dequantised(tensors: readonly Tensor[], details: DetailMap): readonly Tensor[] {
  const config = configIn(details);
  const key = JSON.stringify(config, (_, value: unknown) =>
    value instanceof Map ? [...value] : typeof value === 'bigint' ? String(value) : value,
  );
  if (known.get(tensors)?.key !== key) {
    const mayBe = config.settings || tensors.some(({ name }) => SIGN.test(name));
    known.set(tensors, { key, tensors: mayBe ? withWeights(tensors, config) : tensors });
  }
  return known.get(tensors)!.tensors;
}
