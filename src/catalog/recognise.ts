// What one file is: the first format that takes it, else a document, clutter or a refusal.
import { isRemote } from '../bytes/buffered';
import type { ByteSource } from '../bytes/source';
import { hasMagic, textOf } from '../bytes/view';
import { isCancelled, toScopeError } from '../model/errors';
import {
  clutterNamed,
  hasCheckpointExtension,
  isSettings,
  mayBeLog,
  type Company,
} from '../formats/clutter';
import type { Contents, OpenContext } from '../formats/format';
import { impostorOf } from './impostors';
import type { Outcome, Refusal } from './opened';
import { FORMATS, hasKey, HEAD_BYTES } from '../formats/registry';
import { pieceNamed, unsupportedContent } from '../formats/unsupported';

export type Recognised = Omit<Outcome, 'contents' | 'restored'> & { readonly contents?: Contents };

const JSON_NAME = /\.json(\.gz)?$/i;
const SETTINGS_BYTES = 2 ** 20;
const LARGE_TEXT_BYTES = 16 * 2 ** 20;

/** One of these comes early in every record that holds tensors or a graph. */
const RECORD_WORDS =
  /Checkpoint|\b(graph|nodes|edges|(execution|model|optimizer|tensor|custom)_states?|distributed_meta|tensor_data|intermediate_results)\b/;

const UNKNOWN: Refusal = {
  kind: 'unsupported',
  message:
    'It is not in a format that ckptscope reads: PyTorch, safetensors, GGUF, ONNX, NumPy, Flax, JSON, MessagePack or Rust Debug text.',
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

function isSidecar(head: Uint8Array, path: string): boolean {
  if (/(\.index|(^|\/)trainer_state)\.json(\.gz)?$/i.test(path)) return true;
  return JSON_NAME.test(path) && (hasKey(head, 'weight_map') || hasKey(head, 'log_history'));
}

async function asDocument(
  source: ByteSource,
  head: Uint8Array,
  context: OpenContext,
): Promise<Recognised> {
  const { path } = context;
  if (isSidecar(head, path)) {
    const { readTrainerLog, readTrainerState } = await import('../formats/logs/trainer-state');
    const state = await readTrainerState(source, context.signal);
    if (state)
      return {
        sidecar: { ...state, isTrainers: true },
        log: await readTrainerLog(source, context.signal),
      };
    const sidecar = await (await import('./sidecars')).readSidecar(source, context);
    if (sidecar.shards) return { sidecar };
  }
  const contents = await (await import('../formats/documents')).open(source, context);
  if (!contents)
    return {
      clutter: hasCheckpointExtension(path)
        ? undefined
        : (clutterNamed(path) ?? 'Not a checkpoint'),
      refusal: UNKNOWN,
    };
  if (contents.generic && hasCheckpointExtension(path)) {
    if (contents.checkpoints.some(({ tensors }) => tensors.length > 0))
      return { contents: { ...contents, generic: false } };
    if (hasMagic(head, '{')) return { refusal: MERE_DOCUMENT };
  }
  if (!contents.generic || source.size > SETTINGS_BYTES || !JSON_NAME.test(path))
    return { contents };
  // Beside a checkpoint, its lists of numbers are settings and no tensors.
  const { readSidecar } = await import('./sidecars');
  return { contents, sidecar: await readSidecar(source, context).catch(() => undefined) };
}

async function asLog(source: ByteSource, context: OpenContext): Promise<Recognised | undefined> {
  try {
    const log = await (await import('../formats/logs')).readLog(source, context);
    return log && { log };
  } catch (error) {
    const refusal = refusalOf(error);
    return { refusal, clutter: refusal.message };
  }
}

/** By its name alone, for the files that need not be read. */
export function recogniseUnread(
  source: ByteSource,
  path: string,
  company: Company,
): Recognised | undefined {
  const clutter = clutterNamed(path);
  // macOS names its `._` files after those that they describe.
  const piece = !clutter && pieceNamed(path);
  if (piece) return { refusal: { kind: 'unsupported', message: piece }, isPiece: true };
  const isCostly =
    isRemote(source.origin) || source.origin.kind === 'joined' || /\.gz$/i.test(path);
  return clutter && isCostly && !mayBeLog(path) && company !== 'none' ? { clutter } : undefined;
}

/** A data set or a long log, which would be read whole only to be passed over. */
function isLargeClutter(source: ByteSource, head: Uint8Array, path: string): boolean {
  if (source.size < LARGE_TEXT_BYTES || hasCheckpointExtension(path) || isSidecar(head, path))
    return false;
  return !head.some((byte) => byte < 9) && !RECORD_WORDS.test(textOf(head));
}

export async function recognise(
  source: ByteSource,
  context: OpenContext,
  company: Company,
): Promise<Recognised> {
  const { path, signal } = context;
  const head = await source.read(0, Math.min(source.size, HEAD_BYTES), signal);
  for (const format of FORMATS) {
    if (!format.recognises(head, path)) continue;
    const contents = await (await format.load()).open(source, context);
    if (contents) return { contents };
  }
  // Alone, JSON Lines are a document to look at.
  const isAlone = company === 'none' && !clutterNamed(path);
  const holdsRecords = hasMagic(head, '{') && RECORD_WORDS.test(textOf(head));
  const log = mayBeLog(path) && !isAlone && !holdsRecords && (await asLog(source, context));
  if (log) return log;
  const clutter = clutterNamed(path);
  if (clutter && company !== 'none') return { clutter };
  if (company === 'checkpoints' && isLargeClutter(source, head, path))
    return { clutter: 'A large text that was not searched. Open it by itself for that' };
  const unsupported = unsupportedContent(head);
  if (unsupported) return { refusal: { kind: 'unsupported', message: unsupported } };
  const impostor = impostorOf(head, path);
  if (impostor) return impostor;
  return asDocument(source, head, context).catch((error: unknown) => {
    const refusal = refusalOf(error);
    return {
      refusal,
      clutter: isSettings(path) ? `Settings that cannot be read. ${refusal.message}` : clutter,
    };
  });
}
