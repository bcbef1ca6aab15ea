interface Hash {
  update(bytes: Uint8Array): unknown;
  digest(encoding: 'hex'): string;
}

/** The browser's own takes only a whole file at once. */
let start = async (): Promise<Hash> =>
  (await import('hash-wasm/dist/sha256.umd.min.js')).default.createSHA256();

/** The command supplies Node's, which the processor's own instructions make five times as fast. */
export function hashWith(create: () => Hash): void {
  start = async () => create();
}

export const startSha256 = (): Promise<Hash> => start();
