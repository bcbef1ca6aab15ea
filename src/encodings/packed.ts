// The program's own data as MessagePack, with its typed arrays and big integers.
import { Packr, type Options } from 'msgpackr/index-no-eval';

// The package's types lack `useBigIntExtension`, which its manual describes.
const packr = new Packr({ moreTypes: true, useBigIntExtension: true } as Options);

/** The packer reuses its buffer, so the bytes are copied out. */
export const encode = (value: unknown): Uint8Array<ArrayBuffer> =>
  new Uint8Array(packr.pack(value));

export const decode = (bytes: Uint8Array): unknown => packr.unpack(bytes);
