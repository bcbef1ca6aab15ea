import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';

/** Short, the same for the same parts on any machine, and silent about them. */
export const stableId = (...parts: readonly unknown[]): string =>
  bytesToHex(sha256(JSON.stringify(parts)).subarray(0, 10));
