// What a name says of a file whose content no format claims.
import { nameOf } from './paths';

const CHECKPOINT_EXTENSION =
  /\.(safetensors|pt|pth|pt2|ptl|bin|ckpt|tar|npy|npz|gguf|onnx|msgpack|keras|h5|hdf5)(\.gz|\.zst)?$/i;

const LOG = 'A log of metrics';
const TABLE = 'A table';

const CLUTTER: readonly (readonly [RegExp, string])[] = [
  [/^(\._.*|\.DS_Store|Thumbs\.db|desktop\.ini)$/i, 'Left by the operating system'],
  [/^\.ckptscope-export\.json$/, "The list of an exported site's files"],
  [/^\.git|.\.(lock|metadata)$/i, 'Bookkeeping of Git or of a download'],
  [
    /^(tokenizer.*\.(json|model)|vocab.*\.(json|txt)|merges\.txt|(special_tokens_map|added_tokens)\.json|spiece\.model|sentencepiece\..*|.*\.tiktoken|chat_template\..*)$/i,
    'A tokenizer',
  ],
  [/^(readme|licen[cs]e|notice|requirements)(\.txt)?$|\.(md|rst|pdf)$/i, 'Documentation'],
  [/\.(png|jpe?g|gif|webp|svg|bmp|mp[34]|wav|flac|webm)$/i, 'An image or a recording'],
  [/\.(py|pyc|ipynb|sh|js|rs|cu|cpp|jinja)$/i, 'Code'],
  [/tfevents|\.wandb$/i, LOG],
  [/\.(csv|tsv|parquet|arrow)$/i, TABLE],
  [/\.(ya?ml|toml|ini|cfg)$/i, 'Settings'],
];

export const hasCheckpointExtension = (path: string): boolean => CHECKPOINT_EXTENSION.test(path);

/** What a file arrived with, which says how likely it is to be there by chance. */
export type ArrivedWith = 'nothing' | 'files' | 'checkpoints';

export function arrivedWithOf(files: readonly { path: string }[]): ArrivedWith {
  if (files.length < 2) return 'nothing';
  return files.some(({ path }) => hasCheckpointExtension(path)) ? 'checkpoints' : 'files';
}

export const LINKS_HINT =
  'A browser leaves symbolic links out of a folder, and a Hugging Face cache is made of them: pick the files themselves, or use the ckptscope command.';

export function clutterNamed(path: string): string | undefined {
  if (/(^|\/)(__MACOSX|\.git)\//.test(path)) return 'Left by Git or the operating system';
  const name = nameOf(path).replace(/\.(gz|zst)$/i, '');
  return CLUTTER.find(([pattern]) => pattern.test(name))?.[1];
}

export const mayBeLog = (path: string): boolean =>
  /tfevents|\.([ct]sv|jsonl?|ndjson|log|txt)(\.gz|\.zst)?$/i.test(nameOf(path)) &&
  [undefined, LOG, TABLE].includes(clutterNamed(path));

export const isSettings = (path: string): boolean =>
  /(config|args|params|hparams|settings)\.json$/i.test(path);
