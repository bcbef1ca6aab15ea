// From a seed and an index to one input.
import { groupBy } from '../../src/formats/paths';
import type { Files } from './engine';
import { fragmentOf } from './link';
import { mutateBytes, splice, type Mutation } from './mutate-bytes';
import { mutateMessagePack, mutatePickle, mutateProtobuf, mutateText } from './mutate-values';
import { weighted, type Random } from './random';
import type { Seed } from './seeds';

export interface Input {
  parser: string;
  /** What it was made from. */
  name: string;
  /** Files, or a link's fragment. */
  given: Files | string;
}

/** Each parser's share of the inputs, and the damage that suits its syntax. */
const PARSERS: Record<string, [share: number, mutate?: Mutation]> = {
  safetensors: [12, mutateText],
  GGUF: [12],
  npy: [10, mutateText],
  pickle: [12, mutatePickle],
  HDF5: [3],
  'TensorFlow index': [3],
  OCDBT: [2],
  'Orbax JSON': [2, mutateText],
  zstd: [1],
  zip: [4],
  tar: [2],
  gzip: [2],
  ONNX: [5, mutateProtobuf],
  JSON: [8, mutateText],
  'index, state and export JSON': [1.5, mutateText],
  'Debug text': [8, mutateText],
  MessagePack: [3, mutateMessagePack],
  oxicode: [6],
  'TensorBoard events': [2],
  CSV: [2, mutateText],
  summary: [5, mutateMessagePack],
  'link data': [0.5],
  'link view': [8],
};

function mutated({ parser, bytes }: Seed, other: Seed, random: Random) {
  const mutate = PARSERS[parser]![1];
  if (random.oneIn(20)) return splice(bytes, other.bytes, random);
  const isSound = mutate && !random.oneIn(3);
  if (isSound) bytes = mutate(bytes, random);
  if (isSound && !random.oneIn(8)) return bytes;
  for (let left = random.size(4); left > 0; left--) bytes = mutateBytes(bytes, random);
  return bytes;
}

export function inputMaker(seeds: Seed[], only?: string) {
  const pickers = new Map(
    [...groupBy(seeds, ({ parser }) => parser)].map(([parser, own]) => [
      parser,
      weighted(own, ({ cost }) => (cost + 500) ** -1.3),
    ]),
  );
  const parsers = Object.keys(PARSERS).filter((parser) => (only ?? parser) === parser);
  if (parsers.length === 0) throw new Error(`The parsers are: ${Object.keys(PARSERS).join('; ')}.`);
  const pickParser = weighted(parsers, (parser) => PARSERS[parser]![0]);
  return (random: Random): Input => {
    const parser = pickParser(random);
    if (parser === 'link view') return { parser, name: 'a fragment', given: fragmentOf(random) };
    const pickSeed = pickers.get(parser)!;
    const seed = pickSeed(random);
    const given = seed.wrap(mutated(seed, pickSeed(random), random));
    return {
      parser,
      name: seed.name,
      given: typeof given === 'string' ? `data=${encodeURIComponent(given)}` : given,
    };
  };
}
