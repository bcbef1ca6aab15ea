import type { ByteSource } from '../../bytes/source';
import { checkLimit } from '../../model/limits';
import type { OpenContext } from '../format';

/** A text in stretches of whole lines. Only the last can end without a line break. */
export async function* stretchesOf(
  source: ByteSource,
  context: Pick<OpenContext, 'signal' | 'progress'>,
): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let [rest, doneBytes] = ['', 0];
  for await (const chunk of source.stream(0, source.size, context.signal)) {
    const text = decoder.decode(chunk, { stream: true });
    const end = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    if (end > 0) yield rest + text.slice(0, end);
    rest = (end > 0 ? '' : rest) + text.slice(end);
    checkLimit('headerBytes', rest.length);
    await context.progress((doneBytes += chunk.length));
  }
  if (rest) yield rest;
}
