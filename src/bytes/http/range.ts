import type { UrlOrigin } from '../../model/origin';
import * as failures from './failures';
import {
  backOff,
  contentLengthOf,
  contentRangeOf,
  isOtherVersion,
  request,
  type Answer,
} from './request';

/** Where in the file the answer's body begins. Throws unless it is of the file that was opened. */
function startOf(origin: UrlOrigin, answer: Answer, offset: number, length: number): number {
  const { status, headers } = answer;
  if (status === 416 || isOtherVersion(origin, headers)) throw failures.changed();
  const sent = contentLengthOf(headers);
  const isEncoded = (headers.get('content-encoding') ?? 'identity') !== 'identity';
  if (status !== 206) {
    if (origin.size > failures.WHOLE_FILE_BYTES) throw failures.noRanges();
    if (!isEncoded && (sent ?? origin.size) !== origin.size) throw failures.changed();
    return 0;
  }
  const range = contentRangeOf(headers);
  if ((range?.size ?? origin.size) !== origin.size) throw failures.changed();
  const isAsAsked = range ? range.first === offset : (sent ?? length) === length;
  if (!isAsAsked || isEncoded) throw failures.wrongBytes();
  return offset;
}

/** The bytes of a range as they arrive. A dropped connection is taken up where it broke off. */
export async function* fetchRange(
  origin: UrlOrigin,
  offset: number,
  length: number,
  signal?: AbortSignal,
): AsyncIterable<Uint8Array> {
  const end = offset + length;
  for (let next = offset, failed = 0; next < end;) {
    const resumedAt = next;
    let answer: Answer | undefined;
    try {
      answer = await request(origin.url, { range: `${next}-${end - 1}`, signal });
      let position = startOf(origin, answer, next, end - next);
      for await (const chunk of answer.body) {
        const wanted = chunk.subarray(Math.max(next - position, 0), end - position);
        position += chunk.length;
        next += wanted.length;
        if (wanted.length > 0) yield wanted;
        // A body that ends here is read to its end, which keeps the connection for the next range.
        if (position > end) break;
      }
      if (next === resumedAt) throw failures.dropped();
    } catch (error) {
      if (error instanceof failures.StatusFailure && error.isMissing) throw failures.changed();
      failed = next > resumedAt ? 1 : failed + 1;
      await backOff(error, failed, signal);
    } finally {
      answer?.discard();
    }
  }
}
