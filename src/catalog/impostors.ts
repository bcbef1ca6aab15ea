// Files that stand where a checkpoint should, and what to do about each.
import type { ByteSource } from '../bytes/source';
import { hasMagic, textOf } from '../bytes/view';
import type { ErrorKind } from '../model/errors';
import { formatBytes, plural } from '../model/wording';
import { hasCheckpointExtension } from '../formats/clutter';
import { clutterOrRefused, type Outcome, type Refusal } from './opened';

const SAMPLE_BYTES = 4096;
/** Half of the bytes of weights are no UTF-8, and each becomes three. A vocabulary has far fewer. */
const RUINED_SHARE = 0.25;

/** For a file that did not open whole: whether something decoded it as text, and lost what was none. */
export async function ruinOf(
  source: ByteSource,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const length = Math.min(source.size, SAMPLE_BYTES);
  for (const part of [0, 0.5, 1]) {
    const sample = await source.read(Math.floor((source.size - length) * part), length, signal);
    const replaced = String.fromCharCode(...sample).split('\xef\xbf\xbd').length - 1;
    if (replaced * 3 > RUINED_SHARE * length) {
      const message =
        'It was ruined by a conversion to text: many of its bytes were replaced with U+FFFD, and cannot be recovered. Downloading this copy again will not help. Get the original, and copy it as binary.';
      return { kind: 'malformed', message };
    }
  }
  return undefined;
}

/** Without a checkpoint's extension, such a file is clutter beside real ones. */
export function impostorOf(head: Uint8Array, path: string): Outcome<never> | undefined {
  const found = (what: string, kind: ErrorKind, message: string): Outcome<never> =>
    clutterOrRefused(hasCheckpointExtension(path) ? undefined : what, { kind, message });
  if (head.length === 0) {
    const message =
      'It is empty (0 bytes). The save or download never began, or the disk was full: get it again.';
    return found('An empty file', 'truncated', message);
  }
  if (head.length >= 64 && head.every((byte) => byte === 0)) {
    const message =
      'It begins with nothing but zero bytes, as when a save or a download did not finish. Get it again.';
    return found('Zero bytes', 'malformed', message);
  }
  const text = textOf(head);
  if (hasMagic(head, 'version https://git-lfs')) {
    const size = /^size (\d{1,15})\s*$/m.exec(text)?.[1];
    const real = size ? `the real file of ${formatBytes(Number(size))}` : 'the real file';
    const message = `It is a Git LFS pointer, not ${real}. Run “git lfs pull” in its repository, or download it directly.`;
    return found('A Git LFS pointer', 'unsupported', message);
  }
  if (/^(\.\.\/)+(blobs\/[\da-f]+|\.git\/annex\/\S+)\s*$|^\/annex\/objects\/|^XSym\n/.test(text)) {
    const message =
      'It is a symbolic link saved as text, not the file that it points to. Copy it again with “cp -L”.';
    return found('A symbolic link', 'unsupported', message);
  }
  if (
    /^\s*<(!doctype html|html|head|body|!--|\?xml[^>]*>\s*<(Error|!doctype html|html))/i.test(text)
  ) {
    const title = /<(?:title|Code)>([^<]{1,100})</i.exec(text)?.[1]?.trim();
    const message = `It is an HTML page or a server’s error${title ? ` (“${title}”)` : ''}, saved in place of the file. Check the address and your access, and download the raw file again.`;
    return found('A web page', 'unsupported', message);
  }
  const isAnswer =
    head.length < 400 &&
    /^(\{\s*"(error|message|detail)"|Entry not found|Invalid (username|credentials)|Access to model|(404: )?Not Found|Repository not found)/i.test(
      text,
    );
  if (isAnswer && hasCheckpointExtension(path)) {
    const message = `It is a server’s error, saved in place of the file: “${text.trim()}”. Check the address and your access, and download it again.`;
    return found('A server’s error', 'unsupported', message);
  }
  if (head.length < 10 && hasCheckpointExtension(path) && head.some((byte) => byte < 9)) {
    const message = `It is truncated: it has only ${plural(head.length, 'byte')}. Download or save it again.`;
    return found('A fragment', 'truncated', message);
  }
  return undefined;
}
