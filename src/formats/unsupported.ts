// Checkpoints and parts of checkpoints that are not read, each named as what it is.
import { hasMagic } from '../bytes/view';

const repack = (kind: string): string =>
  `It is compressed with ${kind}, and only gzip, zstd, zip and tar are read. Unpack it first.`;

const GGML =
  'It is a GGML file from before GGUF, which ckptscope does not read. Convert it to GGUF.';

const BY_MAGIC: readonly (readonly [magic: string, message: string, at?: number])[] = [
  [
    'TFL3',
    'It is a TensorFlow Lite model, which ckptscope does not read yet. Convert it to ONNX.',
    4,
  ],
  ['lmgg', GGML],
  ['fmgg', GGML],
  ['tjgg', GGML],
  ['\xfd7zXZ', repack('xz')],
  ['1AY&SY', repack('bzip2'), 4],
  ['7z\xbc\xaf', repack('7-Zip')],
  ['Rar!\x1a', repack('RAR')],
  ['\x04\x22\x4d\x18', repack('LZ4')],
];

/** These look like whole files of other formats, or like nothing, so their names must tell. */
const PIECES: readonly (readonly [RegExp, string])[] = [
  [
    /\.onnx[._]data(_\d+)?$/,
    'It holds the weights of an ONNX model. Open it together with its .onnx file.',
  ],
];

export const unsupportedContent = (head: Uint8Array): string | undefined =>
  BY_MAGIC.find(([magic, , at]) => hasMagic(head, magic, at))?.[1];

export const pieceNamed = (path: string): string | undefined =>
  PIECES.find(([pattern]) => pattern.test(path))?.[1];
