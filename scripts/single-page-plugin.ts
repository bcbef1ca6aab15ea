// The whole app as one HTML file that needs no server. It is joined from the chunks of the ordinary build.
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';
import type { Plugin } from 'vite';
import { SINGLE_PAGE, WORKER_ID } from '../src/exchange/single-page.ts';

async function joined(input: string, format: 'es' | 'iife'): Promise<string> {
  const { output } = await build({
    input,
    write: false,
    logLevel: 'silent',
    // Nothing is left to preload.
    plugins: [
      {
        name: 'no-preload',
        transform: (code) => code.replace(/__vite__mapDeps\(\[[\d,]*\]\)/g, '[]'),
      },
    ],
    output: { format, codeSplitting: false, minify: true },
  });
  // These would end the element, or keep it from ending.
  return output[0].code.replace(/<(?=\/script|!--)/gi, '\\x3C');
}

const dataUrl = (type: string, path: string): string =>
  `data:${type};base64,${readFileSync(path).toString('base64')}`;

/** With the Latin fonts alone: other scripts fall back to the system's. */
function stylesOf(folder: string, files: readonly string[]): string {
  return files
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .join('\n')
    .replace(/@font-face\{[^}]*\}/g, (face) => (face.includes('-latin-wght') ? face : ''))
    .replace(
      /url\(\.\/([\w-]+\.woff2)\)/g,
      (_, font: string) => `url(${dataUrl('font/woff2', join(folder, 'assets', font))})`,
    );
}

const hashOf = (text: string): string =>
  `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function singlePage(): Plugin {
  return {
    name: 'single-page',
    apply: 'build',
    async writeBundle({ dir = '' }, bundle) {
      const files = Object.keys(bundle);
      const entry = Object.values(bundle).find((file) => file.type === 'chunk' && file.isEntry);
      const worker = files.find((file) => file.startsWith('assets/web-worker-'));
      if (entry?.type !== 'chunk' || !worker) this.error('The build has no entry or no worker.');
      const icon = dataUrl('image/svg+xml', 'public/icon.svg');
      const script = (await joined(join(dir, entry.fileName), 'es')).replaceAll(
        /(?<=[`"'])(\.\/)?icon\.svg/g,
        icon,
      );
      // A page that is opened as a file may start a classic worker from a blob, and no module.
      const workerScript = await joined(join(dir, worker), 'iife');
      const sheets = [
        ...(entry.viteMetadata?.importedCss ?? []),
        ...files.filter((file) => file.endsWith('.css')),
      ];
      const styles = stylesOf(dir, [...new Set(sheets)]);
      // It may reach no host at all.
      const policy = [
        "default-src 'none'",
        `script-src ${hashOf(script)} 'wasm-unsafe-eval'`,
        'worker-src blob:',
        `style-src ${hashOf(styles)}`,
        'font-src data:',
        'img-src blob: data:',
        'connect-src data:',
        "base-uri 'none'",
        "form-action 'none'",
      ].join('; ');
      const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8" />
<meta http-equiv="Content-Security-Policy" content="${policy}" />
<meta name="viewport" content="width=device-width, initial-scale=1" />
<meta name="referrer" content="no-referrer" />
<meta name="color-scheme" content="light dark" />
<link rel="icon" href="${icon}" />
<title>ckptscope</title>
<style>${styles}</style>
</head>
<body>
<div id="root"><p>ckptscope is loading. If this stays, it is shown in a preview: save the file and open it in a browser.</p></div>
<script type="text/plain" id="${WORKER_ID}">${workerScript}</script>
<script type="module">${script}</script>
</body>
</html>
`;
      writeFileSync(join(dir, SINGLE_PAGE), page);
    },
  };
}
