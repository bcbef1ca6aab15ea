// The kernels are compiled by a plugin, so a thread that runs the product needs a bundle.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, normalizePath, type Plugin } from 'vite';
import { assemblyScript } from '../../scripts/assemblyscript-plugin';
import { ROOT } from '../support/fixtures';

const PARAMETER = /^(?:export )?(const [A-Z_]+(?:: Param<.*)? = (?:\w+Param\(|(?<=> = )\{))/gm;
const MODULES = 'parameter-modules';

/** Finds the modules that define link parameters, and exports those that they keep to themselves. */
function parameters(): Plugin {
  const files = readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((path) => /^app.(state|views)\b.*(?<!\.test)\.tsx?$/.test(path))
    .map((path) => normalizePath(join(ROOT, 'src', path)))
    .filter((file) => readFileSync(file, 'utf8').search(PARAMETER) >= 0)
    .sort();
  return {
    name: 'parameters',
    enforce: 'pre',
    resolveId: (source) =>
      source === MODULES || source.endsWith('?worker&url') ? `\0${source.split('?')[0]}` : null,
    load(id) {
      if (id.endsWith('web-worker')) return 'export default "";';
      if (id !== `\0${MODULES}`) return null;
      const imports = files.map((file, at) => `import * as m${at} from ${JSON.stringify(file)};`);
      return `${imports.join('\n')}\nexport default [${files.map((_, at) => `m${at}`).join()}];`;
    },
    transform: (code, id) => (files.includes(id) ? code.replace(PARAMETER, 'export $1') : null),
  };
}

/** Gives the path of one script in `folder` that holds `entry` and all that it imports. */
export async function bundle(entry: string, folder: string) {
  await build({
    root: ROOT,
    configFile: false,
    logLevel: 'error',
    define: { EXAMPLE_FILES: '[]' },
    plugins: [assemblyScript(), parameters()],
    resolve: {
      alias: [{ find: /^.*\/model\/errors$/, replacement: join(import.meta.dirname, 'errors.ts') }],
    },
    ssr: { noExternal: true },
    build: {
      ssr: entry,
      outDir: folder,
      target: 'node20',
      copyPublicDir: false,
      rolldownOptions: { output: { entryFileNames: 'thread.mjs', codeSplitting: false } },
    },
  });
  return join(folder, 'thread.mjs');
}
