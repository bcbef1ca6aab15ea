import type { BucketAddress, FileAddress } from '../../bytes/http/address';
import { StatusFailure } from '../../bytes/http/failures';
import { listBucket } from '../../bytes/http/network';
import { checkLimit } from '../../model/limits';

/** The objects under the address as a folder; none where it is no folder, and so may be an object. */
export async function listFolder(
  { bucket, key, fileAt }: BucketAddress,
  signal: AbortSignal,
): Promise<FileAddress[]> {
  const mayBeObject = key !== '' && !key.endsWith('/');
  const files: FileAddress[] = [];
  let entries = 0;
  try {
    for await (const keys of listBucket(bucket, mayBeObject ? `${key}/` : key, signal)) {
      checkLimit('files', (entries += Math.max(keys.length, 1)));
      // Consoles make a folder as an empty object.
      files.push(...keys.filter((found) => !found.endsWith('/')).map(fileAt));
    }
  } catch (error) {
    // One may be allowed to read an object, and not to list.
    if (!(error instanceof StatusFailure && error.status === 403 && mayBeObject)) throw error;
  }
  return files;
}
