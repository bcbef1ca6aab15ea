// What one file is: the first format that takes it, else a log, a document, clutter or a refusal.
import { isRemote } from '../bytes/buffered';
import type { ByteSource } from '../bytes/source';
import { hasMagic, textOf } from '../bytes/view';
import {
  clutterNamed,
  hasCheckpointExtension,
  isSettings,
  mayBeLog,
  type ArrivedWith,
} from '../formats/clutter';
import type { Contents, OpenContext } from '../formats/format';
import { FORMATS, HEAD_BYTES } from '../formats/registry';
import { pieceNamed, unsupportedContent } from '../formats/unsupported';
import type { Detail } from '../model/detail';
import { isCancelled, toScopeError } from '../model/errors';
import { impostorOf, ruinOf } from './impostors';
import { clutterOrRefused, type Outcome, type Refusal } from './opened';

type Recognised = Outcome<Contents>;

const JSON_NAME = /\.json(\.gz|\.zst)?$/i;
const SETTINGS_BYTES = 2 ** 20;
const LARGE_TEXT_BYTES = 16 * 2 ** 20;

/** One of these comes early in every record that holds tensors or a graph. */
const RECORD_WORDS =
  /Checkpoint|\b(graph|nodes|edges|(execution|model|optimizer|tensor|custom)_states?|distributed_meta|rack_id|tensor_data|intermediate_results)\b/;

const UNKNOWN: Refusal = {
  kind: 'unsupported',
  message:
    'It is not in a format that ckptscope reads: PyTorch, safetensors, GGUF, ONNX, NumPy, Keras, TensorFlow, Orbax, Flax, JSON, MessagePack or Rust Debug text.',
};

const MERE_DOCUMENT: Refusal = {
  kind: 'unsupported',
  message:
    'It has a checkpoint’s name and is a document without tensors, as a server’s error is. Get it again.',
};

export function refusalOf(error: unknown): Refusal {
  if (isCancelled(error)) throw error;
  const { kind, message } = toScopeError(error);
  return { kind, message };
}

/** Beside a checkpoint, a small JSON file's lists of numbers are settings and no tensors. */
async function settingsOf(
  source: ByteSource,
  { path, signal }: OpenContext,
): Promise<Detail | undefined> {
  if (source.size > SETTINGS_BYTES || !JSON_NAME.test(path)) return undefined;
  const { parseJson } = await import('../encodings/json');
  return source
    .read(0, source.size, signal)
    .then(parseJson)
    .catch(() => undefined);
}

async function asDocument(
  source: ByteSource,
  head: Uint8Array,
  context: OpenContext,
): Promise<Recognised> {
  const { path } = context;
  const contents = await (await import('../formats/documents')).open(source, context);
  if (!contents) {
    const what = hasCheckpointExtension(path)
      ? undefined
      : (clutterNamed(path) ?? 'Not a checkpoint');
    return clutterOrRefused(what, UNKNOWN);
  }
  if (!contents.generic) return { kind: 'checkpoints', contents };
  if (hasCheckpointExtension(path)) {
    if (contents.checkpoints.some(({ tensors }) => tensors.length > 0))
      return { kind: 'checkpoints', contents };
    if (hasMagic(head, '{')) return { kind: 'refused', refusal: MERE_DOCUMENT };
  }
  return { kind: 'document', contents, settings: await settingsOf(source, context) };
}

async function asLog(source: ByteSource, context: OpenContext): Promise<Recognised | undefined> {
  try {
    const log = await (await import('../formats/logs')).readLog(source, context);
    return log && { kind: 'log', log };
  } catch (error) {
    const refusal = refusalOf(error);
    return clutterOrRefused(refusal.message, refusal);
  }
}

/** By its name alone, for the files that need not be read. */
export function recogniseUnread(
  source: ByteSource,
  path: string,
  arrivedWith: ArrivedWith,
): Outcome | undefined {
  const what = clutterNamed(path);
  // macOS names its `._` files after those that they describe.
  const piece = !what && pieceNamed(path);
  if (piece)
    return { kind: 'refused', refusal: { kind: 'unsupported', message: piece }, isPiece: true };
  const isCostly =
    isRemote(source.origin) || source.origin.kind === 'joined' || /\.(gz|zst)$/i.test(path);
  return what && isCostly && !mayBeLog(path) && arrivedWith !== 'nothing'
    ? { kind: 'clutter', what }
    : undefined;
}

/** A data set or a long log, which would be read whole only to be passed over. */
function isLargeClutter(source: ByteSource, head: Uint8Array, path: string): boolean {
  if (source.size < LARGE_TEXT_BYTES || hasCheckpointExtension(path)) return false;
  return !head.some((byte) => byte < 9) && !RECORD_WORDS.test(textOf(head));
}

async function recogniseAsIs(
  source: ByteSource,
  context: OpenContext,
  arrivedWith: ArrivedWith,
): Promise<Recognised> {
  const { path, signal } = context;
  const head = await source.read(0, Math.min(source.size, HEAD_BYTES), signal);
  for (const format of FORMATS) {
    if (!format.recognises(head, path)) continue;
    const contents = await (await format.load()).open(source, context);
    if (contents) return { kind: contents.generic ? 'document' : 'checkpoints', contents };
  }
  const what = clutterNamed(path);
  // Alone, JSON Lines are a document to look at.
  const isDocument =
    (arrivedWith === 'nothing' && !what) ||
    ((hasMagic(head, '{') || hasMagic(head, '[')) && RECORD_WORDS.test(textOf(head)));
  const log = mayBeLog(path) && !isDocument && (await asLog(source, context));
  if (log) return log;
  if (what && arrivedWith !== 'nothing') return { kind: 'clutter', what };
  if (arrivedWith === 'checkpoints' && isLargeClutter(source, head, path))
    return {
      kind: 'clutter',
      what: 'A large text that was not searched. Open it by itself for that',
    };
  const unsupported = unsupportedContent(head);
  if (unsupported)
    return { kind: 'refused', refusal: { kind: 'unsupported', message: unsupported } };
  return (
    impostorOf(head, path) ??
    asDocument(source, head, context).catch((error: unknown) => {
      const refusal = refusalOf(error);
      return clutterOrRefused(
        isSettings(path) ? `Settings that cannot be read. ${refusal.message}` : what,
        refusal,
      );
    })
  );
}

export async function recognise(
  source: ByteSource,
  context: OpenContext,
  arrivedWith: ArrivedWith,
): Promise<Recognised> {
  const found = await recogniseAsIs(source, context, arrivedWith).catch(
    (error: unknown): Recognised => ({ kind: 'refused', refusal: refusalOf(error) }),
  );
  const isDamaged =
    found.kind === 'refused'
      ? found.refusal.kind !== 'unavailable'
      : found.kind === 'checkpoints' &&
        found.contents.checkpoints.some(({ problems }) => problems?.length);
  const ruin = isDamaged && (await ruinOf(source, context.signal));
  return ruin ? { kind: 'refused', refusal: ruin } : found;
}
