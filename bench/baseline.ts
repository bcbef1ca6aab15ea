// What the speed and memory figures are held against.
import { execFile } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Browser } from '@playwright/test';
import { median } from 'd3';
import { drop, waitForMark } from '../e2e/support/page';
import { readPathsWith } from '../src/bytes/sources';
import { pathSource } from '../src/cli/path-source';
import { seconds, timeDrop, withPage } from './harness';

const READER = `
  onmessage = async ({ data: blobs }) => {
    let buffer = new ArrayBuffer(4 * 2 ** 20);
    for (const blob of blobs) {
      self.reader = blob.stream().getReader({ mode: 'byob' });
      for (let done = false; !done; ) {
        const result = await self.reader.read(new Uint8Array(buffer));
        ({ done } = result);
        buffer = result.value.buffer;
      }
    }
    postMessage(null);
  };`;

/**
 * Milliseconds for two running workers to read the files and do nothing with them: each takes half
 * of every file, as one BYOB stream into a 4 MiB buffer. Run it once before, to warm the page cache.
 * The workers of another `reader` take whole files by turns.
 */
export const bareRead = (url: string, files: string[], reader = READER) =>
  withPage(url, async (page) => {
    const input = await page.evaluateHandle(() =>
      Object.assign(document.createElement('input'), { type: 'file', multiple: true }),
    );
    await input.evaluate((element) => document.body.append(element));
    await input.setInputFiles(files);
    return input.evaluate(
      async (element, { source, isWhole }) => {
        const script = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
        const workers = [new Worker(script), new Worker(script)];
        let started = 0;
        for (const chosen of [[], [...element.files!]]) {
          started = performance.now();
          await Promise.all(
            workers.map((worker, half) => {
              worker.postMessage(
                chosen.flatMap((file, at) => {
                  if (isWhole) return at % 2 === half ? file : [];
                  const middle = Math.floor(file.size / 2);
                  return half ? file.slice(middle) : file.slice(0, middle);
                }),
              );
              return new Promise((resolve) => worker.addEventListener('message', resolve));
            }),
          );
        }
        return performance.now() - started;
      },
      { source: reader, isWhole: reader !== READER },
    );
  });

/** The time from a drop of `path` to the `scanned` mark, in bare reads of its files. */
export async function againstBareRead(url: string, path: string, files: string[]) {
  await bareRead(url, files);
  const [reads, scans] = [[], []] as [number[], number[]];
  for (let round = 0; round < 3; round++) {
    reads.push(await bareRead(url, files));
    scans.push(await timeDrop(url, [path], 'scanned'));
  }
  const [read, scan] = [median(reads)!, median(scans)!];
  const detail = `${seconds(scan)} against ${seconds(read)}`;
  return { detail, value: scan / read, unit: 'bare reads' };
}

/** How many bytes an action reads from files on this thread. */
export async function bytesReadBy(action: () => Promise<unknown>) {
  let bytes = 0;
  readPathsWith((origin) => {
    const source = pathSource(origin);
    return {
      ...source,
      read: (offset, length) => ((bytes += length), source.read(offset, length)),
      stream: (offset, length) => ((bytes += length), source.stream(offset, length)),
    };
  });
  await action().finally(() => readPathsWith(pathSource));
  return bytes;
}

/** MiB resident in all the browser's processes. Pages that two of them share count twice. */
export async function residentMemory(browser: Browser) {
  const devtools = await browser.newBrowserCDPSession();
  const { processInfo } = await devtools.send('SystemInfo.getProcessInfo');
  await devtools.detach();
  const ids = processInfo.map(({ id }) => id).join();
  const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', ids]);
  return stdout.split('\n').reduce((sum, line) => sum + Number(line), 0) / 1024;
}

/** The peak of `residentMemory` during an action, less what it was before. Sampling slows the action. */
export async function memoryOverIdle(browser: Browser, action: () => Promise<unknown>) {
  await setTimeout(1000);
  const idle = await residentMemory(browser);
  let running = true;
  const done = action().finally(() => (running = false));
  let peak = idle;
  while (running) {
    await Promise.race([done, setTimeout(50)]);
    peak = Math.max(peak, await residentMemory(browser));
  }
  await done;
  return peak - idle;
}

/** `memoryOverIdle` from a drop until a mark, in a new browser. */
export const memoryOfDrop = (url: string, paths: string[], mark: string) =>
  withPage(url, (page, browser) =>
    memoryOverIdle(browser, async () => {
      await drop(page, paths);
      await waitForMark(page, mark, 600_000);
    }),
  );
