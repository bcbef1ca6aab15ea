// Calls between two threads, in both directions.
import { ScopeError, toScopeError, type ErrorKind } from '../model/errors';

/** Each takes data that can be cloned, and a signal that the caller may abort. */
type Methods<Names> = { [Name in keyof Names]: (input: never, signal: AbortSignal) => unknown };

type Message = { readonly id: number } & (
  | { readonly call: string; readonly input: unknown }
  | { readonly abort: true }
  | { readonly result: unknown }
  | { readonly kind: ErrorKind; readonly message: string }
);

export class Channel<Theirs extends Methods<Theirs>, Own extends Methods<Own>> {
  private nextId = 0;
  private readonly waiting = new Map<number, (answer: Message) => void>();
  private readonly running = new Map<number, AbortController>();
  private failure?: ScopeError;

  constructor(
    private readonly port: MessagePort,
    private readonly own: Own,
  ) {
    port.onmessage = ({ data }: MessageEvent<Message>) => this.receive(data);
  }

  async call<Name extends keyof Theirs & string>(
    call: Name,
    input: Parameters<Theirs[Name]>[0],
    { signal, transfer = [] }: { signal?: AbortSignal; transfer?: Transferable[] } = {},
  ): Promise<Awaited<ReturnType<Theirs[Name]>>> {
    if (this.failure) throw this.failure;
    const id = this.nextId++;
    const abort = (): void => this.send({ id, abort: true });
    this.send({ id, call, input }, transfer);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    const answer = await new Promise<Message>((resolve) => this.waiting.set(id, resolve));
    this.waiting.delete(id);
    signal?.removeEventListener('abort', abort);
    if ('kind' in answer) throw new ScopeError(answer.kind, answer.message);
    return (answer as { result: unknown }).result as Awaited<ReturnType<Theirs[Name]>>;
  }

  /** Fails every call, waiting or to come. */
  close(failure: ScopeError): void {
    this.failure = failure;
    this.port.close();
    for (const controller of this.running.values()) controller.abort();
    for (const [id, answer] of this.waiting)
      answer({ id, kind: failure.kind, message: failure.message });
  }

  private send(message: Message, transfer: Transferable[] = []): void {
    this.port.postMessage(message, transfer);
  }

  private receive(message: Message): void {
    if ('call' in message) void this.run(message.id, message.call, message.input);
    else if ('abort' in message) this.running.get(message.id)?.abort();
    else this.waiting.get(message.id)?.(message);
  }

  private async run(id: number, call: string, input: unknown): Promise<void> {
    const controller = new AbortController();
    this.running.set(id, controller);
    try {
      const result = await this.own[call as keyof Own](input as never, controller.signal);
      this.send({ id, result });
    } catch (error) {
      const { kind, message } = toScopeError(error);
      this.send({ id, kind, message });
    } finally {
      this.running.delete(id);
    }
  }
}
