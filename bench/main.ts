// `npm run bench` runs every benchmark; `npm run bench -- scan graph` those that are named.
import { readdirSync } from 'node:fs';
import { preview } from 'vite';
import type { Benchmark, Result } from './harness';

function lineOf({ name, detail, value, unit, atMost, atLeast }: Result) {
  const figure = `${name}: ${Number(value.toPrecision(3))} ${unit} (${detail})`;
  if (atMost === undefined && atLeast === undefined) return `       ${figure}`;
  const holds = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const target = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
  return `${holds ? 'holds ' : 'MISSES'} ${figure}; target ${target}`;
}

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
    for await (const result of benchmark(server.resolvedUrls!.local[0]!))
      console.log(lineOf(result));
  }
} finally {
  await server.close();
}
