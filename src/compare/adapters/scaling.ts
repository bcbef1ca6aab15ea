// What PEFT's `adapter_config.json` says of how an adapter's factors are applied.
import { isDetailMap, type Detail, type DetailMap } from '../../model/detail';

export interface Scaling {
  readonly scaleOf: (module: string, rank: number) => number;
  /** The weights stand as inputs × outputs, as GPT-2's do. */
  readonly fanInFanOut: boolean;
  /** False where no settings came with it, so that alpha is taken to equal the rank. */
  readonly isStated: boolean;
  /** Why it cannot be added to the base as published. */
  readonly obstacle?: string;
}

/** These take the adapter's first values out of the base's weights. */
const ALTERS_BASE = /^(?:pissa|olora|corda|loftq|lora_ga)/i;
const LITERAL = /^[\w.]+$/;

/** A file's pattern is run only if it cannot backtrack for long. */
function tamePattern(key: string): RegExp | undefined {
  const isTame =
    key.length <= 200 &&
    !/\)[*+{]|\\\d/.test(key) &&
    key.split(/[*+{]/).length <= 3 &&
    key.split(/[(?]/).length <= 6;
  try {
    return isTame ? new RegExp(`(?:^|\\.)(?:${key})$`) : undefined;
  } catch {
    return undefined;
  }
}

/** As in PEFT, the first key wins that matches the end of a module's name from a dot on. */
function lookupIn(
  patterns: Detail | undefined,
): ((module: string) => Detail | undefined) | undefined {
  const entries = isDetailMap(patterns) ? [...patterns] : [];
  const literals = new Map(entries.map(([key], place) => [key, place]));
  const others = entries.flatMap(([key], place) =>
    LITERAL.test(key) ? [] : { place, pattern: tamePattern(key) },
  );
  if (others.length > 64 || others.some(({ pattern }) => !pattern)) return undefined;
  return (module) => {
    const parts = module.slice(-200).split('.');
    const places = [
      ...parts.map((_, from) => literals.get(parts.slice(from).join('.')) ?? Infinity),
      others.find(({ pattern }) => pattern!.test(parts.join('.')))?.place ?? Infinity,
    ];
    return entries[Math.min(...places)]?.[1];
  };
}

export function scalingOf(details: DetailMap): Scaling {
  const config = details.get('adapter_config.json');
  if (!isDetailMap(config)) return { scaleOf: () => 1, fanInFanOut: false, isStated: false };
  const alphaOf = lookupIn(config.get('alpha_pattern'));
  const start = config.get('init_lora_weights');
  let obstacle = alphaOf ? undefined : 'its alpha_pattern is too intricate to apply';
  if (typeof start === 'string' && ALTERS_BASE.test(start))
    obstacle = 'its initialisation altered the base’s weights';
  function scaleOf(module: string, rank: number): number {
    const get = (key: string) => (config as DetailMap).get(key);
    const alpha = Number(
      alphaOf?.(module.replace(/^base_model\.model\./, '')) ?? get('lora_alpha') ?? 8,
    );
    // AdaLoRA keeps dividing by the rank that it began with.
    if (get('peft_type') === 'ADALORA') return alpha / (Number(get('init_r') ?? rank) + 1e-5);
    return alpha / (get('use_rslora') === true ? Math.sqrt(rank) : rank);
  }
  return { scaleOf, fanInFanOut: config.get('fan_in_fan_out') === true, isStated: true, obstacle };
}
