import { ScopeError } from '../model/errors';
import type { Origin, PathOrigin } from '../model/origin';
import { blobSource } from './blob';
import { httpSource } from './http/source';
import { inflatedSource } from './codecs/inflated';
import { joinedOrigin, joinedSource } from './joined';
import { kernelSource } from './kernel';
import { checkRange, type ByteSource } from './source';
import { zerosSource } from './zeros';

let pathSource: ((origin: PathOrigin) => ByteSource) | undefined;

/** The command supplies this, since the shared layers may not touch Node. */
export function readPathsWith(open: (origin: PathOrigin) => ByteSource): void {
  pathSource = open;
}

export function sourceOf(origin: Origin): ByteSource {
  switch (origin.kind) {
    case 'blob':
      return blobSource(origin);
    case 'url':
      return httpSource(origin);
    case 'kernel':
      return kernelSource(origin);
    case 'inflated':
      return inflatedSource(origin, sourceOf);
    case 'joined':
      return joinedSource(origin, sourceOf);
    case 'zeros':
      return zerosSource(origin);
    case 'path':
      if (!pathSource)
        throw new ScopeError('unsupported', 'A page cannot read files by their path.');
      return pathSource(origin);
  }
}

export function sliceOf({ origin, size }: ByteSource, offset: number, length: number): ByteSource {
  checkRange(size, offset, length);
  return sourceOf(joinedOrigin([{ origin, offset, length }]));
}
