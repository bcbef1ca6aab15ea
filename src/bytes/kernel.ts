// Bytes that a notebook's kernel holds. The widget answers on a channel that any worker can reach.
import { ScopeError } from '../model/errors';
import type { KernelOrigin } from '../model/origin';
import { checkRange, collect, type ByteSource } from './source';

export interface KernelRequest {
  readonly file: number;
  readonly offset: number;
  readonly length: number;
  /** A channel of its own, so that no other worker gets a copy of the bytes. */
  readonly replyTo: string;
}

export type KernelReply = { readonly bytes: Uint8Array } | { readonly error: string };

/** Larger messages would hold up the notebook's own. */
const MESSAGE_BYTES = 2 * 2 ** 20;

function ask(
  { channel, file }: KernelOrigin,
  offset: number,
  length: number,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  signal?.throwIfAborted();
  const replyTo = `${channel}/${crypto.getRandomValues(new BigUint64Array(1)).join()}`;
  const [requests, replies] = [new BroadcastChannel(channel), new BroadcastChannel(replyTo)];
  const done = new AbortController();
  return new Promise<Uint8Array>((resolve, reject) => {
    signal?.addEventListener('abort', () => reject(signal.reason), done);
    replies.onmessage = ({ data }: MessageEvent<KernelReply>) =>
      'bytes' in data ? resolve(data.bytes) : reject(new ScopeError('unavailable', data.error));
    requests.postMessage({ file, offset, length, replyTo } satisfies KernelRequest);
  }).finally(() => {
    done.abort();
    requests.close();
    replies.close();
  });
}

export function kernelSource(origin: KernelOrigin): ByteSource {
  const { size } = origin;
  async function* stream(
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): AsyncIterable<Uint8Array> {
    checkRange(size, offset, length);
    for (let done = 0; done < length; done += MESSAGE_BYTES)
      yield await ask(origin, offset + done, Math.min(MESSAGE_BYTES, length - done), signal);
  }
  return {
    origin,
    size,
    stream,
    async read(offset, length, signal) {
      checkRange(size, offset, length);
      return collect(stream(offset, length, signal), length);
    },
  };
}
