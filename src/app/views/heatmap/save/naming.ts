// Words for what a saved file shows, since it leaves the page that would tell.
import { ALL, type Sheet } from '../../../../measure/tiles/sheet';

export const isTransposed = ({ axes }: Sheet): boolean => axes[0] > axes[1];

/** `[2, :, :]`; undefined where all of the tensor shows. */
export const sliceText = ({ slice }: Sheet): string | undefined =>
  slice.some((fixed) => fixed !== ALL)
    ? `[${slice.map((fixed) => (fixed === ALL ? ':' : fixed)).join(', ')}]`
    : undefined;

/** Its parts between dots, less what a file system refuses. */
export const fileName = (...parts: (string | false | undefined)[]): string =>
  parts
    .filter(Boolean)
    .join('.')
    .replace(/[/\\]/g, '.')
    .replace(/[^\p{L}\p{N}._=+-]+/gu, '_');
