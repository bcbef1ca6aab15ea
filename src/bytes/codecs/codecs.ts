import type { Compression } from '../../model/origin';
import type { Decompressor } from './decompressor';

/** Each codec's code is loaded when data of it first arrives. */
export async function decompressorOf(compression: Compression): Promise<Decompressor> {
  switch (compression) {
    case 'zstd':
      return (await import('./zstd')).zstdDecompressor();
    case 'gzip':
      return new (await import('./gzip')).Gunzipper();
    case 'deflate-raw':
      return new (await import('./inflater')).Inflater();
  }
}
