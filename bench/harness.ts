import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium, type Browser, type Page } from '@playwright/test';
import { chromiumOptions } from '../test/support/chromium';
import { drop, waitForMark } from '../e2e/support/page';

/** One line of the table: a figure beside its baseline, from the same run. */
export interface Result {
  name: string;
  /** Both raw figures with their units: `3.6 s against 3.2 s`. */
  detail: string;
  value: number;
  unit: string;
  /** Absent for a figure that has no target. */
  atMost?: number;
  atLeast?: number;
}

/** The default export of each `*.bench.ts`. `url` serves the built page. */
export type Benchmark = (url: string) => AsyncIterable<Result>;

/** Prints each figure as it comes. Says whether all met their targets. */
export async function printAll(results: AsyncIterable<Result>) {
  let allHold = true;
  for await (const { name, detail, value, unit, atMost, atLeast } of results) {
    const figure = `${name}: ${Number(value.toPrecision(3))} ${unit} (${detail})`;
    const holds = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
    const target = atMost === undefined ? `at least ${atLeast}` : `at most ${atMost}`;
    if (atMost === undefined && atLeast === undefined) console.log(`       ${figure}`);
    else console.log(`${holds ? 'holds ' : 'MISSES'} ${figure}; target ${target}`);
    allHold &&= holds;
  }
  return allHold;
}

const DATA = process.env.BENCH_DATA ?? join(tmpdir(), 'ckptscope-bench');

/** The path of a generated file or folder, which is kept between runs. */
export async function generated(name: string, write: (path: string) => unknown) {
  const path = join(DATA, name);
  if (!existsSync(path)) {
    mkdirSync(DATA, { recursive: true });
    rmSync(`${path}.partial`, { recursive: true, force: true });
    await write(`${path}.partial`);
    renameSync(`${path}.partial`, path);
  }
  return path;
}

/** Runs in a new browser, so that no measurement inherits another's caches or memory. */
export async function withPage<T>(
  url: string,
  measure: (page: Page, browser: Browser) => Promise<T>,
) {
  const browser = await chromium.launch(chromiumOptions());
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(url, { waitUntil: 'networkidle' });
    return await measure(page, browser);
  } finally {
    await browser.close();
  }
}

/** Milliseconds from the files being handed over to the first such mark. */
export async function timeToMark(page: Page, mark: string) {
  await waitForMark(page, mark, 600_000);
  return page.evaluate((name) => {
    const [from, to] = ['opened', name].map(
      (which) => performance.getEntriesByName(`ckptscope:${which}`)[0]!.startTime,
    );
    return to! - from!;
  }, mark);
}

export const timeDrop = (url: string, paths: string[], mark: string) =>
  withPage(url, async (page) => {
    await drop(page, paths);
    return timeToMark(page, mark);
  });

export async function medianOf(runs: number, measure: () => Promise<number>) {
  const figures = [];
  for (let run = 0; run < runs; run++) figures.push(await measure());
  return figures.sort((a, b) => a - b)[runs >> 1]!;
}

/** The longest main-thread task during an action, in milliseconds; 0 where none passed 50. */
export async function longestTask(page: Page, action: () => Promise<void>) {
  const durations = await page.evaluateHandle(() => {
    const seen: number[] = [];
    new PerformanceObserver((list) =>
      seen.push(...list.getEntries().map((entry) => entry.duration)),
    ).observe({ type: 'longtask' });
    return seen;
  });
  await action();
  await page.waitForTimeout(200);
  return Math.max(0, ...(await durations.jsonValue()));
}

export const seconds = (milliseconds: number) => `${(milliseconds / 1000).toPrecision(3)} s`;
