import { ScopeError } from './errors';

const MiB = 2 ** 20;

/** Each is well above what real checkpoints hold. `docs/reference/limits.md` lists them for users. */
export const LIMITS = {
  headerBytes: { max: 256 * MiB, of: 'bytes of header' },
  nesting: { max: 256, of: 'levels of nesting' },
  axes: { max: 64, of: 'axes in a tensor' },
  tensors: { max: 2_000_000, of: 'tensors in a file' },
  chunks: { max: 5_000_000, of: 'chunks in a tree of arrays' },
  tensorParts: { max: 5_000_000, of: 'parts of tensors among ranks' },
  nodes: { max: 2_000_000, of: 'nodes in a graph' },
  files: { max: 100_000, of: 'files' },
  documentValues: { max: 10_000_000, of: 'values in a document' },
  pickleObjects: { max: 20_000_000, of: 'objects in a pickle' },
  protobufValues: { max: 20_000_000, of: 'values in a protobuf' },
  decompressedBytes: { max: 16_384 * MiB, of: 'decompressed bytes' },
  bombBytes: { max: 1024 * MiB, of: 'bytes decompressed at over 500 to 1' },
  archiveNesting: { max: 4, of: 'archives within one another' },
  spectrumColumns: { max: 262_144, of: 'columns in a large matrix, for its spectrum' },
  logPoints: { max: 50_000_000, of: 'points in a log' },
  logSeries: { max: 20_000, of: 'curves in a log' },
  summaryBytes: { max: 1024 * MiB, of: 'bytes in a summary' },
  summaryItems: { max: 50_000_000, of: 'items in a summary' },
} as const;

export function checkLimit(limit: keyof typeof LIMITS, amount: number): void {
  const { max, of } = LIMITS[limit];
  if (amount > max) {
    throw new ScopeError(
      'limit',
      `This is past the limit of ${max.toLocaleString('en-US')} ${of}.`,
    );
  }
}
