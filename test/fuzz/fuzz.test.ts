import { expect, test } from 'vitest';
import { fuzz, type Fault } from './fuzz';
import { guarded } from './guard';

test('mutated inputs give a result or a tagged error', { timeout: 600_000 }, async () => {
  const faults: Fault[] = [];
  const options = { seed: 1, from: 0, to: 5000, untilMs: Infinity, studyOneIn: 8 };
  const tally = await fuzz(options, (fault) => faults.push(fault));
  expect(faults).toEqual([]);
  expect(Object.keys(tally)).toHaveLength(23);
  // A mutator that spoiled every input, or none, would test little.
  for (const [parser, { inputs, refused }] of Object.entries(tally)) {
    // A damaged log keeps its whole records.
    if (!['TensorBoard events', 'CSV'].includes(parser)) expect(refused, parser).toBeGreaterThan(0);
    expect(refused, parser).toBeLessThan(inputs);
  }
});

test.each([
  ['hangs', 'for (;;);', { seconds: 1 }, /more than 1 s/],
  ['fills its heap', 'for (const all = []; ; ) all.push([{}]);', { heapMiB: 16 }, /memory limit/],
  [
    'fills buffers',
    'for (const all = []; ; ) all.push(Buffer.alloc(1e6, 1));',
    { growthMiB: 128 },
    /128 MiB/,
  ],
  ['never answers', '', {}, /never came/],
])('the watchdog stops a thread that %s', async (_, code, cap, cause) => {
  const script = new URL(`data:text/javascript,${encodeURIComponent(code)}`);
  const caps = { heapMiB: 512, growthMiB: 1024, seconds: 60, ...cap };
  await expect(guarded(script, null, caps, () => true)).rejects.toThrow(cause);
});
