// Holds verdicts against the labels of generated runs.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'vite';
import { assemblyScript } from '../../scripts/assemblyscript-plugin';
import type { Result } from '../harness';

interface Report {
  verdict: { severity: string; lastGood: number | null } | null;
  checkpoints: { files: string[] }[];
  findings: { kind: string; severity: string; message: string }[];
  errors: { message: string }[];
}

/** The report on a folder, or on those of its files that `keeps` lets through. */
export type Judge = (folder: string, keeps?: (path: string) => boolean) => Promise<Report>;

interface Label {
  kind: string | null;
  step: number | null;
  blow_step: number | null;
  recipe?: { saves: number[] };
}

const alarmsOf = ({ findings }: Report) => findings.filter(({ severity }) => severity !== 'note');

const names = (report: Report, kind: string) => alarmsOf(report).some((got) => got.kind === kind);

/** What is wrong with a verdict; nothing where it is right. */
function missOf({ kind, step }: Label, report: Report): string | undefined {
  const alarms = [...alarmsOf(report), ...report.errors];
  const kinds = [...new Set(alarmsOf(report).map((alarm) => alarm.kind))].join(', ');
  if (kind === null) return alarms[0] && `healthy, but: ${kinds}: ${alarms[0].message}`;
  return names(report, kind) ? undefined : `${kind} from step ${step}, but: ${kinds || 'no alarm'}`;
}

/** Takes the newest checkpoints away, to find the first moment at which a user would have been told. */
async function firstWarning(judge: Judge, folder: string, report: Report, saves: number[]) {
  let count = report.checkpoints.length;
  for (; count > 1; count--) {
    const later = report.checkpoints.slice(count - 1).flatMap(({ files }) => files);
    if (!names(await judge(folder, (path) => !later.includes(path)), 'growth')) break;
  }
  return saves[count - 1]!;
}

async function* scoreWith(judge: Judge, folder: string, only: RegExp): AsyncIterable<Result> {
  const [faults, healthy, leads]: [boolean[], boolean[], number[]] = [[], [], []];
  for (const name of readdirSync(folder).toSorted()) {
    const [labelFile, run] = [join(folder, name, 'label.json'), join(folder, name, 'run')];
    if (!only.test(name) || !existsSync(labelFile)) continue;
    const label: Label = JSON.parse(readFileSync(labelFile, 'utf8'));
    const report = await judge(run);
    const miss = missOf(label, report);
    (label.kind === null ? healthy : faults).push(miss === undefined);
    if (miss !== undefined) console.log(`  miss ${name}: ${miss}`);
    else if (label.kind === 'growth')
      leads.push(label.blow_step! - (await firstWarning(judge, run, report, label.recipe!.saves)));
  }
  const share = (count: number, { length }: unknown[]) => ({
    detail: `${count} of ${length}`,
    value: (100 * count) / length,
    unit: '%',
  });
  const [named, alarmed] = [faults.filter(Boolean), healthy.filter((right) => !right)];
  yield { name: 'faults named', ...share(named.length, faults), atLeast: 95 };
  yield { name: 'healthy runs alarmed', ...share(alarmed.length, healthy), atMost: 1 };
  if (leads.length === 0) return;
  leads.sort((a, b) => a - b);
  yield {
    name: 'growth warns before the loss by',
    detail: `median of ${leads.length} runs, from ${leads[0]} to ${leads.at(-1)}`,
    value: leads[leads.length >> 1]!,
    unit: 'steps',
  };
}

/** Judges the labelled runs of a folder, and prints each miss as it goes. */
export async function* score(folder: string, only = /./): AsyncIterable<Result> {
  const vite = await createServer({
    configFile: false,
    logLevel: 'error',
    plugins: [assemblyScript()],
    optimizeDeps: { noDiscovery: true },
    server: { middlewareMode: true, watch: null, ws: false },
  });
  try {
    const { judge } = await vite.ssrLoadModule(join(import.meta.dirname, 'engine.ts'));
    yield* scoreWith(judge, folder, only);
  } finally {
    await vite.close();
  }
}
