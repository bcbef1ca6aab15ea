import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { marked } from 'marked';
import type { Plugin } from 'vite';

/** Links between pages lead to the built pages. */
function siteLinks(html: string): string {
  return html
    .replace(/href="([\w./-]+)\.md/g, 'href="$1.html')
    .replace(/<(h[23])>(.*?)<\/\1>/g, (_, tag: string, text: string) => {
      const id = text
        .toLowerCase()
        .replace(/<.*?>|&.*?;|[^\w -]/g, '')
        .replaceAll(' ', '-');
      return `<${tag} id="${id}">${text}</${tag}>`;
    });
}

function pageOf(name: string): string {
  const markdown = readFileSync(`docs/${name}.md`, 'utf8');
  const title = /^# (.*)/.exec(markdown)?.[1] ?? name;
  const docs = '../'.repeat(name.split('/').length - 1);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="${docs}../icon.svg">
<link rel="stylesheet" href="${docs}../manual.css">
<title>${title} · ckptscope</title>
<nav><a href="${docs}../">ckptscope</a> / <a href="${docs}README.html">Manual</a></nav>
<main>${siteLinks(marked.parse(markdown, { async: false }))}</main>
</html>`;
}

/** Publishes `docs/` beside the app, so that messages can link to it from any host. */
export function manual(): Plugin {
  return {
    name: 'manual',
    generateBundle() {
      for (const file of readdirSync('docs', { recursive: true, encoding: 'utf8' })) {
        const path = file.replaceAll('\\', '/');
        const name = path.slice(0, -'.md'.length);
        if (path.endsWith('.md'))
          this.emitFile({ type: 'asset', fileName: `docs/${name}.html`, source: pageOf(name) });
        if (path.endsWith('.png'))
          this.emitFile({
            type: 'asset',
            fileName: `docs/${path}`,
            source: readFileSync(`docs/${path}`),
          });
      }
    },
    configureServer(server) {
      server.middlewares.use((request, response, next) => {
        const name = /^\/docs\/([\w/-]+)\.html$/.exec(request.url ?? '')?.[1];
        if (name === undefined || !existsSync(`docs/${name}.md`)) return next();
        response.setHeader('Content-Type', 'text/html').end(pageOf(name));
      });
    },
  };
}
