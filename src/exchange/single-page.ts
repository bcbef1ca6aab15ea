// One HTML file that holds the app and a summary, and opens by double-click.

/** The app without a summary, which the build writes beside `index.html`. */
export const SINGLE_PAGE = 'single-page.html';
export const WORKER_ID = 'ckptscope-worker';
export const SUMMARY_ID = 'ckptscope-held';

/** A multiple of three, so that the pieces join without padding. */
const PIECE_BYTES = 3 * 2 ** 13;

/** `view` is a link's fragment. */
export function singlePageOf(app: string, summary: Uint8Array, view: string): Blob {
  const head = app.indexOf('</head>');
  const end = app.lastIndexOf('</body>');
  const encoded = Array.from({ length: Math.ceil(summary.length / PIECE_BYTES) }, (_, at) =>
    btoa(String.fromCharCode(...summary.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES))),
  );
  // Written as a query, it holds no mark of HTML but `&`.
  const setting = new URLSearchParams(view).toString().replaceAll('&', '&amp;');
  return new Blob(
    [
      app.slice(0, head),
      `<meta name="ckptscope-view" content="${setting}" />\n`,
      app.slice(head, end),
      `<script type="text/plain" id="${SUMMARY_ID}">`,
      ...encoded,
      `</script>\n${app.slice(end)}`,
    ],
    { type: 'text/html' },
  );
}
