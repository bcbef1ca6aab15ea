// Tells of each new warning or error in a watched run, once.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Snapshot } from '../engine/snapshot';
import { groupBy } from '../formats/paths';
import { checkpointsOf } from '../model/checkpoint';
import type { Finding } from '../model/finding';
import { say, warn } from './terminal';

type Alert = Omit<Finding, 'kind'> & { readonly kind: string };

/** The finding goes to standard input alone: its text comes from files, and must never meet a shell. */
async function run(command: string, finding: object): Promise<void> {
  const child = spawn(command, { shell: true, stdio: ['pipe', 'inherit', 'inherit'] });
  // A command need not read it.
  child.stdin.on('error', () => undefined).end(`${JSON.stringify(finding)}\n`);
  const [code, signal] = (await once(child, 'exit')) as [number | null, string | null];
  if (code !== 0) warn(`The command of --on-finding ended with ${code ?? signal}.`);
}

export class Alerts {
  /** By kind and severity, the checkpoints at which there were such findings. */
  private places: ReadonlyMap<string, ReadonlySet<string | undefined>> = new Map();
  private readonly told = new Set<string>();

  constructor(private readonly command?: string) {}

  tell({ catalog, diagnosis }: Snapshot): void {
    for (const { file, message } of catalog.errors)
      if (this.isUntold(file, message)) warn(`${file}: ${message}`);

    const checkpoints = new Map(checkpointsOf(catalog).map((it) => [it.id, it]));
    const news = this.newAmong(diagnosis.groups.flatMap(({ findings }) => findings[0] ?? []));
    const rotations = (diagnosis.rotations ?? [])
      .filter(({ checkpoint, message }) => this.isUntold(checkpoint, message))
      .map((it): Alert => ({ ...it, kind: 'rotation', severity: 'warning' }));
    for (const alert of [...news, ...rotations]) {
      const { kind, severity, message, tensor = null, checkpoint: id } = alert;
      say(`${new Date().toTimeString().slice(0, 8)} ${severity}: ${message}`);
      const { label = null, step = null, files = [] } = checkpoints.get(id ?? '') ?? {};
      const place = { checkpoint: label, step: step === null ? null : Number(step), files, tensor };
      if (this.command !== undefined)
        run(this.command, { kind, severity, message, ...place }).catch((error: Error) =>
          warn(`The command of --on-finding did not start: ${error.message}`),
        );
    }
    const lines = news.length > 0 ? (diagnosis.verdict?.lines ?? []) : [];
    say(...lines.map((line) => `         ${line.map(({ text }) => text).join('')}`));
  }

  /** A trouble that lasts is worded anew, and may move on, with each checkpoint. It is not new for that. */
  private newAmong(findings: readonly Finding[]): Finding[] {
    const grave = findings.filter(({ severity }) => severity !== 'note');
    const sorts = [...groupBy(grave, ({ kind, severity }) => `${kind} ${severity}`)];
    const before = this.places;
    this.places = new Map(
      sorts.map(([sort, all]) => [sort, new Set(all.map((it) => it.checkpoint))]),
    );
    return sorts.flatMap(([sort, all]) => {
      const hasGrown = this.places.get(sort)!.size > (before.get(sort)?.size ?? 0);
      return all.filter(({ checkpoint }) => this.isUntold(sort, checkpoint) && hasGrown);
    });
  }

  private isUntold(...parts: (string | undefined)[]): boolean {
    const key = JSON.stringify(parts);
    return !this.told.has(key) && Boolean(this.told.add(key));
  }
}
