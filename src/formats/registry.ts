import { hasMagic, textOf } from '../bytes/view';
import type { Opener } from './format';
import { nameOf } from './paths';

/** How much of a file's start is shown to `recognises`. */
export const HEAD_BYTES = 4096;

interface Format {
  recognises(head: Uint8Array, path: string): boolean;
  load(): Promise<{ open: Opener }>;
}

const LEGACY_TORCH_MAGIC = '\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19';

/** The same number, as pickle protocol 1 spells it. */
const LEGACY_TORCH_DIGITS = 'L119547037146038801333356L';

export const hasKey = (head: Uint8Array, key: string): boolean => textOf(head).includes(`"${key}"`);

/** Text has no zero bytes, and the top bytes of a header's length are zero in all but damaged files. */
function isSafetensors(head: Uint8Array): boolean {
  const json = textOf(head.subarray(8, 72));
  if (hasMagic(head, '\0\0\0', 5)) return /^\s*\{\s*["}]/.test(json);
  return (
    /^\{"(__metadata__":\{|[^"]*":\{"dtype":"[A-Z]\w+","shape")/.test(json) &&
    hasKey(head, 'data_offsets')
  );
}

/** An IR version, then one of the fields that a model's writer puts next. */
const isOnnx = ([tag, version = 0, next = 0]: Uint8Array): boolean =>
  tag === 0x08 &&
  version > 0 &&
  version < 64 &&
  [0x12, 0x1a, 0x22, 0x28, 0x32, 0x3a, 0x42].includes(next);

function isPickle(head: Uint8Array, path: string): boolean {
  const [first = 0, protocol = 0] = head;
  if (first === 0x80) return protocol >= 2 && protocol <= 5;
  // The oldest protocols have no magic.
  return /\.(pkl|pickle)$/i.test(nameOf(path)) && '(c}]'.includes(String.fromCharCode(first));
}

/** Tried in this order, until one gives contents. Documents, which have no magic, come after all. */
export const FORMATS: readonly Format[] = [
  {
    recognises: (head) => hasMagic(head, '\xa6format\xb1ckptscope-summary', 1),
    load: () => import('./summary'),
  },
  { recognises: (head) => hasMagic(head, 'GGUF'), load: () => import('./gguf') },
  { recognises: (head) => hasMagic(head, '\x93NUMPY'), load: () => import('./numpy') },
  { recognises: (head) => hasMagic(head, 'PK\x03\x04'), load: () => import('./zipped') },
  { recognises: (head) => hasMagic(head, '\x89HDF\r\n\x1a\n'), load: () => import('./keras') },
  { recognises: isSafetensors, load: () => import('./safetensors') },
  {
    // From protocol 4, a frame's length comes first.
    recognises: (head) =>
      [2, 11].some((at) => hasMagic(head, LEGACY_TORCH_MAGIC, at)) ||
      hasMagic(head, LEGACY_TORCH_DIGITS),
    load: () => import('./torch/legacy'),
  },
  {
    recognises: (head) => hasMagic(head, 'ustar', 257) && head.includes(0),
    load: () => import('./tarred'),
  },
  { recognises: isPickle, load: () => import('./torch/bare-pickle') },
  { recognises: isOnnx, load: () => import('./onnx') },
];
