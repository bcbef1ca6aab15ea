// `npm run fuzz`. docs/internals/architecture.md lists its options.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { fuzz, type Fault, type Tally } from './fuzz';
import { cpuSeconds } from './guard';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { minutes: text, inputs: text, seed: text, parser: text, study: text, replay: text },
});

function numberOf(option: keyof typeof values, fallback: number) {
  const number = Number(values[option] ?? fallback);
  if (!(number >= 0)) throw new Error(`--${option} takes a number.`);
  return number;
}

const seed = numberOf('seed', Date.now() % 1e6);
const from = numberOf('replay', 0);
const saveTo = values.replay && mkdtempSync(join(tmpdir(), 'ckptscope-input-'));
const options = {
  seed,
  from,
  to: saveTo ? from + 1 : numberOf('inputs', 2 ** 31 - 1),
  untilMs: Date.now() + 60_000 * numberOf('minutes', values.inputs || saveTo ? Infinity : 1),
  parser: values.parser,
  studyOneIn: saveTo ? 1 : numberOf('study', 32),
  saveTo,
};

/** Faults are of one kind where they are thrown in one place. */
const kinds = new Map<string, number>();
function onFault({ index, source, cause }: Fault) {
  const lines = cause.replaceAll(/file:\S+\//g, '').split('\n');
  const kind = lines.find((line) => line.includes('thread.mjs')) ?? `input ${index}`;
  kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  if (kinds.get(kind)! > 1) return;
  const only = values.parser ? ` --parser '${values.parser}'` : '';
  console.log(
    `\nnpm run fuzz -- --seed ${seed}${only} --replay ${index}  # ${source ?? 'stopped'}`,
  );
  console.log(lines.slice(0, 7).join('\n'));
}

const tally: Tally = {};
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
function tellProgress() {
  const inputs = sum(Object.values(tally).map((counts) => counts.inputs));
  const faults = `${sum([...kinds.values()])} faults of ${kinds.size} kinds`;
  console.log(`${inputs} inputs, ${faults}, ${Math.round(cpuSeconds())} s of processor time`);
}

console.log(`Seed ${seed}`);
setInterval(tellProgress, 60_000).unref();
console.table(await fuzz(options, onFault, tally));
tellProgress();
if (saveTo) console.log(`The input is in ${saveTo}`);
process.exitCode = kinds.size > 0 ? 1 : 0;
