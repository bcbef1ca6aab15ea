// 200 saves of a Trainer, each of which repeats the log so far, against the same saves with the log
// in the last alone: the time to open them in the page, and the size of their summary.
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatBytes, formatCount } from '../src/model/wording';
import { runCommand } from '../test/support/command';
import { bytesOf, safetensors } from '../test/support/writers';
import { generated, medianOf, seconds, timeDrop, type Benchmark } from './harness';

const SAVES = 200;

const trainerFolder = (entries: number, isRepeated: boolean) =>
  generated(`trainer-${entries}-${isRepeated}`, (folder) => {
    const history = Array.from({ length: entries }, (_, at) => ({
      learning_rate: 1e-4,
      loss: 1 + 9 / (at + 1),
      step: at + 1,
    }));
    for (let save = 1; save <= SAVES; save++) {
      const step = Math.round((save * entries) / SAVES);
      const own = join(folder, `checkpoint-${step}`);
      const log_history = history.slice(isRepeated || save === SAVES ? 0 : step - 1, step);
      mkdirSync(own, { recursive: true });
      writeFileSync(
        join(own, 'trainer_state.json'),
        JSON.stringify({ global_step: step, log_history }, null, 2),
      );
      writeFileSync(
        join(own, 'model.safetensors'),
        bytesOf(safetensors([{ name: 'w', count: 2, head: [save] }])),
      );
    }
  });

async function summaryBytes(folder: string) {
  const out = mkdtempSync(join(tmpdir(), 'ckptscope-summary-'));
  try {
    const { code, stderr } = await runCommand('export', folder, '--out', out);
    if (code !== 0) throw new Error(stderr);
    return statSync(join(out, 'summary.ckptscope')).size;
  } finally {
    rmSync(out, { recursive: true });
  }
}

const benchmark: Benchmark = async function* (url) {
  for (const entries of [10_000, 100_000]) {
    const folders = [await trainerFolder(entries, true), await trainerFolder(entries, false)];
    const [times, sizes]: [number[], number[]] = [[], []];
    for (const folder of folders) {
      times.push(await medianOf(3, () => timeDrop(url, [folder], 'scanned')));
      sizes.push(await summaryBytes(folder));
    }
    const against = (what: string, [repeated, once]: number[], format: typeof seconds) => ({
      name: `${what}, with ${formatCount(entries)} entries`,
      detail: `${format(repeated!)} against ${format(once!)}`,
      value: repeated! / once!,
      unit: 'times that of the log held once',
      atMost: 2,
    });
    yield against('drop to scanned', times, seconds);
    yield against('summary', sizes, formatBytes);
  }
};

export default benchmark;
