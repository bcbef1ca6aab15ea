// Documents: files of nested values in JSON, Rust's Debug text, MessagePack or oxicode.
import { hasMagic, textOf } from '../../bytes/view';
import { ScopeError } from '../../model/errors';
import type { Opener } from '../format';
import { HEAD_BYTES } from '../registry';
import { mayBeMessagePack, openMessagePack, openOxicode } from './binary';
import { openText } from './text';

/** By its byte order mark, or by ASCII with a zero in every other byte. */
function isUtf16(head: Uint8Array): boolean {
  if (hasMagic(head, '\xff\xfe') || hasMagic(head, '\xfe\xff')) return true;
  return /^([\t-~]\0){16}|^(\0[\t-~]){16}/.test(textOf(head.subarray(0, 32)));
}

/** A crash can leave a run of zero bytes in a log, but not the other control codes of binary data. */
const isText = (head: Uint8Array): boolean =>
  head.includes(0)
    ? head.includes(10) && !head.some((byte) => byte > 0 && byte < 7)
    : head.length > 0;

export const open: Opener = async (source, context) => {
  const head = await source.read(0, Math.min(source.size, HEAD_BYTES), context.signal);
  if (hasMagic(head, 'checkpoint_placeholder_step_')) {
    throw new ScopeError(
      'unsupported',
      'It is the placeholder that torsh-fx’s save_checkpoint writes, and holds nothing but its step. ' +
        'For a real dump, write the checkpoint with std::fs::write(path, format!("{checkpoint:?}")), ' +
        'as docs/reference/rust.md shows.',
    );
  }
  if (isUtf16(head)) {
    throw new ScopeError(
      'unsupported',
      'Its text is in UTF-16, as Windows PowerShell’s > writes it. Save it as UTF-8 and open it again.',
    );
  }
  const binary =
    (await openOxicode(source, head, context)) ??
    (mayBeMessagePack(head) ? await openMessagePack(source, head, context) : null);
  return binary ?? (isText(head) ? openText(source, context) : null);
};
