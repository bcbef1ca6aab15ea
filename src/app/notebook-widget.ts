// The front end of `ckptscope.show`, for anywidget. It puts the page in a frame, and passes the
// page's requests for bytes to the kernel. It is built by itself, into the Python package.
import type { KernelReply, KernelRequest } from '../bytes/kernel';
import type { InputFile } from '../model/origin';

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

  function ask(id: string, message: object, then: (reply: KernelReply) => void): void {
    waiting.set(id, then);
    model.send({ ...message, id });
  }

  const requests = new BroadcastChannel(channel);
  requests.onmessage = ({ data: { replyTo, ...range } }: MessageEvent<KernelRequest>) =>
    ask(replyTo, range, (reply) => {
      const replies = new BroadcastChannel(replyTo);
      replies.postMessage(reply);
      replies.close();
    });

  const inputs = model.get('files').map(({ path, size, batch }, file): InputFile => ({
    path,
    batch: batch ?? undefined,
    origin: { kind: 'kernel', id: `${channel}/${file}`, size, channel, file },
  }));
  el.textContent = 'ckptscope is waiting for the kernel, which answers only while no cell runs.';
  ask(channel, { page: true }, (reply) => {
    if ('error' in reply) return void (el.textContent = reply.error);
    const setting = document.createElement('meta');
    setting.name = 'ckptscope-notebook';
    setting.content = JSON.stringify(inputs);
    const frame = document.createElement('iframe');
    frame.title = 'ckptscope';
    frame.allow = 'clipboard-write';
    frame.style.cssText = `width: 100%; height: ${model.get('height')}px; border: 1px solid #8884; box-sizing: border-box`;
    const page = new TextDecoder().decode(reply.bytes);
    frame.srcdoc = page.replace('</head>', (end) => setting.outerHTML + end);
    el.replaceChildren(frame);
  });

  return () => {
    model.off('msg:custom', listener);
    requests.close();
  };
}

export default { render };
