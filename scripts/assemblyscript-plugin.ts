import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Plugin } from 'vite';

const QUERY = '?wasm';
const FLAGS = [
  '-O3',
  '--enable',
  'simd',
  '--runtime',
  'stub',
  '--noAssert',
  '--use',
  'abort=',
  '--importMemory',
];
const ROOT = join(import.meta.dirname, '..');
const CACHE = join(ROOT, 'node_modules/.cache/assemblyscript');

/** The entry and all that it imports, with their text. */
function sourcesOf(entry: string): Map<string, string> {
  const sources = new Map([[entry, readFileSync(entry, 'utf8')]]);
  for (const [file, text] of sources) {
    for (const [, path] of text.matchAll(/from '(\.[^']+)'/g)) {
      const imported = resolve(dirname(file), `${path}.ts`);
      if (!sources.has(imported)) sources.set(imported, readFileSync(imported, 'utf8'));
    }
  }
  return sources;
}

async function compile(entry: string, target: string): Promise<void> {
  const { main, createMemoryStream } = await import('assemblyscript/asc');
  const partial = `${target}.${crypto.randomUUID()}.wasm`;
  mkdirSync(CACHE, { recursive: true });
  const stderr = createMemoryStream();
  const { error } = await main([relative('.', entry), '-o', 'out.wasm', ...FLAGS], {
    stderr,
    writeFile: (_, contents) => writeFileSync(partial, contents),
  });
  if (error) throw new Error(`${error.message}\n${stderr.toString()}`);
  renameSync(partial, target);
}

/**
 * `import binary from './assembly/name?wasm'` gives the bytes that `name.ts` compiles to. They are
 * inlined, so that page, command and tests load them alike, and cached, as the compiler starts slowly.
 */
export function assemblyScript(): Plugin {
  return {
    name: 'assemblyscript',
    enforce: 'pre',
    resolveId(source, importer) {
      if (!source.endsWith(QUERY) || !importer) return null;
      return `\0${resolve(dirname(importer), source)}`;
    },
    async load(id) {
      if (!id.startsWith('\0') || !id.endsWith(QUERY)) return null;
      const entry = `${id.slice(1, -QUERY.length)}.ts`;
      const sources = sourcesOf(entry);
      for (const file of sources.keys()) this.addWatchFile(file);
      const compiler = readFileSync(new URL(import.meta.resolve('assemblyscript/package.json')));
      const inputs = JSON.stringify([FLAGS, ...sources.values()]);
      const key = createHash('sha256').update(compiler).update(inputs).digest('hex');
      const target = join(CACHE, `${key}.wasm`);
      if (!existsSync(target)) await compile(entry, target);
      return `export default new Uint8Array([${readFileSync(target).join()}]);`;
    },
  };
}
