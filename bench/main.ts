// `npm run bench` runs every benchmark; `npm run bench -- scan graph` those that are named.
import { readdirSync } from 'node:fs';
import { preview } from 'vite';
import { printAll, type Benchmark } from './harness';

const wanted = process.argv.slice(2);
const names = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.bench.ts'))
  .map((file) => file.replace('.bench.ts', ''))
  .filter((name) => wanted.length === 0 || wanted.includes(name));

const server = await preview({ preview: { host: '127.0.0.1', port: 0 } });
try {
  for (const name of names) {
    console.log(`\n${name}`);
    const benchmark: Benchmark = (await import(`./${name}.bench.ts`)).default;
    await printAll(benchmark(server.resolvedUrls!.local[0]!));
  }
} finally {
  await server.close();
}
