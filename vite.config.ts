import { readdirSync, statSync } from 'node:fs';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vitest/config';
import { assemblyScript } from './scripts/assemblyscript-plugin.ts';
import { manual } from './scripts/manual-plugin.ts';
import { contentSecurityPolicy, firstLoadBudget } from './scripts/page-plugins.ts';
import { singlePage } from './scripts/single-page-plugin.ts';
import { WHEEL_FILE, wheelOnDemand } from './scripts/wheel.ts';

const exampleFiles = readdirSync('public/examples', { recursive: true, encoding: 'utf8' })
  .filter((path) => statSync(`public/examples/${path}`).isFile())
  .map((path) => path.replaceAll('\\', '/'));

export default defineConfig(({ isSsrBuild }) => ({
  base: './',
  define: { EXAMPLE_FILES: JSON.stringify(exampleFiles), WHEEL_FILE: JSON.stringify(WHEEL_FILE) },
  plugins: [
    assemblyScript(),
    ...(isSsrBuild
      ? []
      : [
          react(),
          contentSecurityPolicy(),
          firstLoadBudget(),
          manual(),
          singlePage(),
          wheelOnDemand(),
        ]),
  ],
  worker: { format: 'es', plugins: () => [assemblyScript()] },
  // The command is bundled whole, so the installed package needs no dependencies.
  ssr: isSsrBuild ? { noExternal: true } : {},
  build: isSsrBuild
    ? {
        outDir: 'build',
        target: 'node20',
        copyPublicDir: false,
        rolldownOptions: { input: { ckptscope: 'src/cli/main.ts', worker: 'src/cli/worker.ts' } },
      }
    : { target: 'es2023', assetsInlineLimit: 0 },
  test: { include: ['{src,test}/**/*.test.{ts,tsx}'], testTimeout: 120_000 },
}));
