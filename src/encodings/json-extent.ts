import { checkLimit } from '../model/limits';
import * as ascii from './text/ascii';

/** What `JSON.parse` would build, told in one pass that allocates nothing. `entries` are those of the outermost object. */
export function jsonExtent(bytes: Uint8Array): { entries: number; values: number } {
  let [depth, entries, values] = [0, 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === ascii.QUOTE) {
      while (++at < bytes.length && bytes[at] !== ascii.QUOTE)
        if (bytes[at] === ascii.BACKSLASH) at++;
    } else if (byte === ascii.COMMA) {
      values++;
    } else if (byte === ascii.COLON) {
      if (depth === 1) entries++;
    } else if (byte === ascii.OPEN_BRACE || byte === ascii.OPEN_BRACKET) {
      values++;
      checkLimit('nesting', ++depth);
    } else if (byte === ascii.CLOSE_BRACE || byte === ascii.CLOSE_BRACKET) depth--;
  }
  return { entries, values };
}
