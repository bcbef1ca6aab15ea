// A small writer of tar files.
const BLOCK_BYTES = 512;

/** Gives every header the checksum of what it holds now. */
export function sealTar(tar: Buffer) {
  const sealed = Buffer.from(tar);
  for (let at = 0; at + BLOCK_BYTES <= sealed.length; at += BLOCK_BYTES) {
    const header = sealed.subarray(at, at + BLOCK_BYTES);
    if (header.toString('latin1', 257, 262) !== 'ustar') continue;
    const sum = header.fill(' ', 148, 156).reduce((total, byte) => total + byte, 0);
    header.write(`${sum.toString(8).padStart(6, '0')}\0`, 148);
  }
  return sealed;
}

export function tarMember(name: string, data: Uint8Array, type = '0') {
  const member = Buffer.alloc(BLOCK_BYTES * (1 + Math.ceil(data.length / BLOCK_BYTES)));
  member.write(name, 0, 100);
  member.write(data.length.toString(8).padStart(11, '0'), 124);
  member.write(type, 156);
  member.write('ustar\x0000', 257);
  member.set(sealTar(member.subarray(0, BLOCK_BYTES)));
  member.set(data, BLOCK_BYTES);
  return member;
}

function pathRecord(path: string) {
  const rest = Buffer.byteLength(` path=${path}\n`);
  return Buffer.from(`${rest + String(rest + String(rest).length).length} path=${path}\n`);
}

/** Each name comes in a pax record too, as macOS writes them. */
export const tarOf = (files: Record<string, Uint8Array>) =>
  Buffer.concat([
    ...Object.entries(files).flatMap(([path, data]) => [
      tarMember('PaxHeader/file', pathRecord(path), 'x'),
      tarMember(path, data),
    ]),
    Buffer.alloc(2 * BLOCK_BYTES),
  ]);

/** A zstd frame whose blocks hold the bytes as they are, and then `zeroBlocks` times 128 KiB of zeros. */
export function zstdOf(bytes: Uint8Array, zeroBlocks = 0) {
  const BLOCK = 2 ** 17;
  const header = (size: number, type: number, isLast = 0) =>
    Buffer.from(Uint32Array.of((size << 3) | (type << 1) | isLast).buffer, 0, 3);
  const parts: Uint8Array[] = [Buffer.from('28b52ffd0038', 'hex')];
  for (let at = 0; at < bytes.length; at += BLOCK)
    parts.push(header(Math.min(BLOCK, bytes.length - at), 0), bytes.subarray(at, at + BLOCK));
  const zeros = Buffer.alloc(4 * zeroBlocks, Buffer.concat([header(BLOCK, 1), Buffer.of(0)]));
  return Buffer.concat([...parts, zeros, header(0, 0, 1)]);
}
