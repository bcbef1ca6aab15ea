interface OriginBase {
  /** The same for the same bytes in every worker, so caches can key on it. */
  readonly id: string;
  readonly size: number;
  /** As the zip that it is a member of states it. */
  readonly crc32?: number;
}

/** A dropped file, or values that a parser decoded and set aside. */
export interface BlobOrigin extends OriginBase {
  readonly kind: 'blob';
  readonly blob: Blob;
}

/** A file on disk; only the command reads these. */
export interface PathOrigin extends OriginBase {
  readonly kind: 'path';
  readonly path: string;
  readonly modifiedMs: number;
  /** A log, whose first `size` bytes stay as they are while more are appended. */
  readonly mayGrow?: boolean;
}

export interface UrlOrigin extends OriginBase {
  readonly kind: 'url';
  readonly url: string;
  /** What the host said of the file when it was opened, to notice that it changed. */
  readonly etag?: string;
  readonly lastModified?: string;
  /** In hex, where the host lists one. */
  readonly sha256?: string;
  /** Its first bytes, which came with the request that found its size: all of a small file. */
  readonly head?: Blob;
}

export type Compression = 'gzip' | 'deflate-raw' | 'zstd';

/** A compressed file, zip member or chunk; `size` is that of the decompressed bytes. */
export interface InflatedOrigin extends OriginBase {
  readonly kind: 'inflated';
  readonly compression: Compression;
  readonly span: Span;
}

/** A file that a notebook's kernel holds. */
export interface KernelOrigin extends OriginBase {
  readonly kind: 'kernel';
  /** The BroadcastChannel on which its widget answers, and its number there. */
  readonly channel: string;
  readonly file: number;
}

/** Spans read one after another. One span makes a slice, such as a stored zip member. */
export interface JoinedOrigin extends OriginBase {
  readonly kind: 'joined';
  readonly spans: readonly Span[];
}

/** Zero bytes that are stored nowhere: the holes of a sparse file. */
export interface ZerosOrigin extends OriginBase {
  readonly kind: 'zeros';
}

/** Where bytes lie, as plain data that any worker can turn into a `ByteSource`. */
export type Origin =
  | BlobOrigin
  | PathOrigin
  | UrlOrigin
  | KernelOrigin
  | InflatedOrigin
  | JoinedOrigin
  | ZerosOrigin;

export const isOrigin = (value: object): value is Origin =>
  'size' in value && 'kind' in value && 'id' in value;

export interface Span {
  readonly origin: Origin;
  readonly offset: number;
  readonly length: number;
}

/** A file as the user handed it over. */
export interface InputFile {
  /** With `/` between folders, beginning at the folder that was dropped. */
  readonly path: string;
  readonly origin: Origin;
  /** Sets it apart from open files of the same paths. Files group only within their batch. */
  readonly batch?: string;
}
