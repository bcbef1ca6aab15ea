// The reference decoder, as the `zstddec` package compiles it. Its own wrapper never returns from
// damaged data, so this calls the C interface itself, and the package's version is pinned.
import script from 'zstddec/stream?raw';
import { ScopeError } from '../../model/errors';
import { hasMagic } from '../view';
import { damaged, type Decompressor, type Step } from './decompressor';

interface Zstd {
  readonly memory: WebAssembly.Memory;
  malloc(bytes: number): number;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const BUFFER_BYTES = 256 * 1024;
/** A context, and its two blocks. */
const CONTEXT_BYTES = 400 * 1024;
/** From `zstd_errors.h`. */
const [WINDOW_TOO_LARGE, WRONG_CHECKSUM] = [-16, -22];

function errorOf(code: number): ScopeError {
  if (code === WRONG_CHECKSUM) {
    return new ScopeError(
      'malformed',
      'Its zstd checksum is wrong, so it is damaged. Get it again.',
    );
  }
  if (code !== WINDOW_TOO_LARGE) return damaged();
  return new ScopeError('limit', 'Its zstd window is past the limit of 128 MiB. Unpack it first.');
}

/** The library, and where its two buffers and the C structures that describe them lie. */
async function load(): Promise<{ zstd: Zstd; buffers: number }> {
  const binary = Uint8Array.from(atob(/"(AGFzbQ[^"]+)"/.exec(script)![1]!), (c) => c.charCodeAt(0));
  const env = { emscripten_notify_memory_growth: () => undefined };
  const zstd = (await WebAssembly.instantiate(binary, { env })).instance.exports as unknown as Zstd;
  return { zstd, buffers: zstd.malloc(2 * BUFFER_BYTES + 24) };
}

let loading: ReturnType<typeof load> | undefined;

/** A frame of one segment has no window but itself, which is then small. */
function windowOf(frame: Uint8Array): number {
  const isSegmented = hasMagic(frame, '\x28\xb5\x2f\xfd') && frame.length > 5 && !(frame[4]! & 32);
  return isSegmented ? 2 ** (10 + (frame[5]! >> 3)) : 2 ** 20;
}

export async function zstdDecompressor(): Promise<Decompressor> {
  const { zstd, buffers } = await (loading ??= load());
  const [output, described] = [buffers + BUFFER_BYTES, buffers + 2 * BUFFER_BYTES];
  let context = 0;
  const decompressor = {
    isAtEnd: false,
    heldBytes: 0,
    step(input: Uint8Array): Step {
      if (context === 0) {
        if (input.length === 0) return { consumed: 0, output: input };
        context = zstd.ZSTD_createDCtx();
        decompressor.heldBytes = CONTEXT_BYTES + windowOf(input);
      }
      const given = input.subarray(0, BUFFER_BYTES);
      new Uint8Array(zstd.memory.buffer).set(given, buffers);
      new Uint32Array(zstd.memory.buffer, described).set([
        output,
        BUFFER_BYTES,
        0,
        buffers,
        given.length,
        0,
      ]);
      const left = zstd.ZSTD_decompressStream(context, described, described + 12);
      if (left < 0) throw errorOf(left);
      // The memory may have grown, which leaves earlier views empty.
      const [, , produced = 0, , , consumed = 0] = new Uint32Array(
        zstd.memory.buffer,
        described,
        6,
      );
      decompressor.isAtEnd = left === 0;
      if (left === 0) decompressor.close();
      return { consumed, output: new Uint8Array(zstd.memory.buffer, output, produced) };
    },
    close(): void {
      zstd.ZSTD_freeDCtx(context);
      [context, decompressor.heldBytes] = [0, 0];
    },
  };
  return decompressor;
}
