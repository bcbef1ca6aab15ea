// The front end of `ckptscope.show`, for anywidget. It puts the page in a frame, and passes the
// page's requests for bytes to the kernel. It is built by itself, into the Python package.
import { LRUCache } from 'lru-cache';
import type { KernelReply, KernelRequest } from '../bytes/kernel';
import type { InputFile } from '../model/origin';

const BLOCK_BYTES = 64 * 1024;
const KEPT_BLOCKS = 256;

interface State {
  readonly files: readonly { path: string; size: number; batch: string | null }[];
  readonly height: number;
}

type Listener = (message: { id: string; error?: string }, buffers?: readonly DataView[]) => void;

/** What is used of anywidget's model. */
interface Model {
  get<Key extends keyof State>(key: Key): State[Key];
  send(message: object): void;
  on(event: 'msg:custom', listener: Listener): void;
  off(event: 'msg:custom', listener: Listener): void;
}

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const channel = `ckptscope/${crypto.getRandomValues(new BigUint64Array(1)).join()}`;
  const waiting = new Map<string, (reply: KernelReply) => void>();

  // Every view of one widget hears every answer, and takes only its own.
  const listener: Listener = ({ id, error }, [view] = []) => {
    const bytes = view && new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
    waiting.get(id)?.(bytes ? { bytes } : { error: error ?? 'The kernel sent no bytes.' });
    waiting.delete(id);
  };
  model.on('msg:custom', listener);

  let asked = 0;
  function ask(message: object): Promise<KernelReply> {
    const id = `${channel}/${asked++}`;
    model.send({ ...message, id });
    return new Promise((resolve) => waiting.set(id, resolve));
  }

  // Each message is a round trip through the kernel, so small reads that lie together share one.
  const blocks = new LRUCache<string, Promise<KernelReply>>({ max: KEPT_BLOCKS });
  async function read({
    file,
    offset,
    length,
  }: Omit<KernelRequest, 'replyTo'>): Promise<KernelReply> {
    const start = offset - (offset % BLOCK_BYTES);
    if (offset + length > start + BLOCK_BYTES) return ask({ file, offset, length });
    const key = `${file} ${start}`;
    const block = blocks.get(key) ?? ask({ file, offset: start, length: BLOCK_BYTES });
    blocks.set(key, block);
    const reply = await block;
    return 'bytes' in reply
      ? { bytes: reply.bytes.slice(offset - start, offset - start + length) }
      : reply;
  }

  const requests = new BroadcastChannel(channel);
  requests.onmessage = async ({ data }: MessageEvent<KernelRequest>) => {
    const reply = await read(data);
    const replies = new BroadcastChannel(data.replyTo);
    replies.postMessage(reply);
    replies.close();
  };

  const inputs = model.get('files').map(({ path, size, batch }, file): InputFile => ({
    path,
    batch: batch ?? undefined,
    origin: { kind: 'kernel', id: `${channel}/${file}`, size, channel, file },
  }));
  el.textContent = 'ckptscope is waiting for the kernel, which answers only while no cell runs.';
  void ask({ page: true }).then((reply) => {
    if ('error' in reply) return void (el.textContent = reply.error);
    const frame = document.createElement('iframe');
    frame.title = 'ckptscope';
    frame.allow = 'clipboard-write';
    frame.style.cssText = `width: 100%; height: ${model.get('height')}px; border: 1px solid #8884; box-sizing: border-box`;
    frame.dataset.ckptscopeInputs = JSON.stringify(inputs);
    frame.srcdoc = new TextDecoder().decode(reply.bytes);
    el.replaceChildren(frame);
  });

  return () => {
    model.off('msg:custom', listener);
    requests.close();
  };
}

export default { render };
