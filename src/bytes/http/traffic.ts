let unreportedBytes = 0;

export function countFetched(bytes: number): void {
  unreportedBytes += bytes;
}

/** The bytes that this thread fetched since it last asked. */
export function takeFetched(): number {
  const bytes = unreportedBytes;
  unreportedBytes = 0;
  return bytes;
}
