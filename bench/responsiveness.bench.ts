// The page's thread only draws, so its longest task from the drop to the end of the scan should
// hardly grow with the run. And a run of ten times the checkpoints should take ten times as long.
import { drop, waitForMark } from '../e2e/support/page';
import { longestTask, medianOf, seconds, timeDrop, withPage, type Benchmark } from './harness';
import { runFolder } from './weights';

const RUNS = Number(process.env.BENCH_RUNS ?? 3);
/** The browser reports no shorter task. */
const LONG_TASK_MS = 50;

const smallRun = (checkpoints: number, tensors: number) =>
  runFolder(`run-${checkpoints}x${tensors}-small`, checkpoints, () =>
    Array.from({ length: tensors }, (_, at) => ({
      name: `layers.${Math.floor(at / 10)}.part_${at % 10}.weight`,
      shape: [4, 4],
    })),
  );

const longestOf = (url: string, folder: string) =>
  medianOf(RUNS, () =>
    withPage(url, async (page) => {
      const ms = await longestTask(page, async () => {
        await drop(page, [folder]);
        await waitForMark(page, 'scanned', 600_000);
      });
      return Math.max(ms, LONG_TASK_MS);
    }),
  );

const benchmark: Benchmark = async function* (url) {
  const usual = await longestOf(url, await smallRun(20, 200));
  const large = await longestOf(url, await smallRun(200, 2000));
  yield {
    name: 'longest task, 200 checkpoints of 2,000 tensors against 20 of 200',
    detail: `${Math.round(large)} ms against ${Math.round(usual)} ms`,
    value: large / usual,
    unit: '×',
    atMost: 1.5,
  };

  const timeOf = async (checkpoints: number) => {
    const folder = await smallRun(checkpoints, 20);
    return medianOf(RUNS, () => timeDrop(url, [folder], 'scanned'));
  };
  const [few, many] = [await timeOf(500), await timeOf(5000)];
  yield {
    name: 'drop to scanned, 5,000 checkpoints against 500',
    detail: `${seconds(many)} against ${seconds(few)}`,
    value: many / few,
    unit: '×',
    atMost: 12,
  };
};

export default benchmark;
