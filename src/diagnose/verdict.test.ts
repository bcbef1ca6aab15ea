import { describe, expect, test } from 'vitest';
import { drifted, runOf, safetensorsOf } from '../../test/support/runs';
import { inputFile, scanInputs } from '../../test/support/session';
import { safetensorsHeader } from '../../test/support/writers';
import { placeName } from '../compare/places';
import { plainText } from '../model/finding';

async function judge(files) {
  const { diagnosis, catalog } = await scanInputs(
    Object.entries(files).map(([path, bytes]) => inputFile(path, bytes)),
  );
  const { severity, lines, target } = diagnosis.verdict;
  const [run] = catalog.runs;
  return {
    severity,
    text: lines.map(plainText).join(' '),
    landing: run.checkpoints.find(({ id }) => id === target?.checkpoint)?.label,
    places: run.checkpoints.map((it) => placeName(run, it)),
    titles: diagnosis.groups.map(({ title }) => title),
    kinds: diagnosis.findings.map((it) => `${it.severity} ${it.kind} ${it.tensor}`),
  };
}

const STEPS = [10, 20, 30, 40, 50, 60, 70, 80];
const steady = (step) => drifted(step / 1e4);
const leaping = (step, from = 60) => drifted(step / 1e4 + (step >= from ? 0.5 : 0));
const healthy = runOf(STEPS, (step) => ({ w: steady(step) }));
const withLosses = (losses) =>
  Object.fromEntries(
    losses.map((loss, at) => [
      `run/step_${at}.safetensors`,
      safetensorsOf({ w: steady(at) }, { loss: String(loss) }),
    ]),
  );

describe('a run is judged as it is without', () => {
  test('a last or a best checkpoint that repeats a step', async () => {
    const copyOf = (step) => safetensorsOf({ w: steady(step) }, { step: String(step) });
    const { text, landing, places } = await judge({
      ...healthy,
      'run/best.safetensors': copyOf(70),
      'run/top.safetensors': copyOf(80),
    });
    expect(text).toMatch(/^This run looks healthy/);
    expect(landing).toBe('step_80');
    expect(places.slice(-4)).toEqual(['step 70 (best)', 'step 70', 'step 80', 'step 80 (top)']);
  });

  test.each([200, 10])('a file without a step that holds the weights of step %i', async (step) => {
    const steps = Array.from({ length: 20 }, (_, at) => 10 * (at + 1));
    const { text, landing } = await judge({
      ...runOf(steps, (it) => ({ w: drifted(-it / 1e4).map((value) => 1 / value) })),
      'run/final.safetensors': safetensorsOf({ w: drifted(-step / 1e4).map((value) => 1 / value) }),
    });
    expect(text).toMatch(/^This run looks healthy/);
    expect(landing).toBe('step_200');
  });
});

describe('the course of a run', () => {
  test('tells a spike too early for a jump, but no fast start', async () => {
    const spiked = await judge(runOf(STEPS, (step) => ({ w: leaping(step, 30) })));
    expect(spiked).toMatchObject({
      severity: 'warning',
      kinds: ['warning spike w'],
      landing: 'step_30',
    });
    expect(spiked.text).toMatch(/as far as usual at step 30.*Go back to step 20/);
    expect((await judge(runOf(STEPS, (step) => ({ w: leaping(step, 20) })))).severity).toBe(
      'healthy',
    );
  });

  test.each([
    [
      [3, 2.8, 2.6, 50, 9, 5.5],
      /between step 2 and step 3: it rose from 2.6 to 50, and ends at 5.5/,
    ],
    [[10, 3, 2, 2, 2, 8], /^The loss ends above its best: it went from 2 to 8/],
    [[1.4, 0.9, 0.4, 0.3, 0.3, 0.65], /^This run looks healthy/],
    [[1, 0.1, 0.001, 0.001, 0.001, 0.02], /^This run looks healthy/],
  ])('tells of the losses %j', async (losses, words) => {
    expect((await judge(withLosses(losses))).text).toMatch(words);
  });

  test('tells that weights stand still while buffers move', async () => {
    const weightsAt = (step) => ({
      w: steady(Math.min(step, 50)),
      'bn.running_mean': steady(step),
    });
    expect((await judge(runOf(STEPS, weightsAt))).text).toMatch(
      /^The weights stand still from step 50 to step 80/,
    );
  });
});

describe('a jump', () => {
  const warming = (step) => drifted(2.5 ** (step / 10) / 1e5);

  test('that only gathers pace is a note, and no lead-up to a NaN', async () => {
    const { severity, kinds } = await judge(runOf(STEPS, (step) => ({ w: warming(step) })));
    expect([severity, new Set(kinds)]).toEqual(['healthy', new Set(['note jump w'])]);
    const weightsAt = (step) => ({ w: warming(step), v: [step < 80 ? step : NaN] });
    expect((await judge(runOf(STEPS, weightsAt))).text).not.toMatch(/jump|as far as/);
  });

  test('is not led by a tensor that moved by noise until then', async () => {
    const weightsAt = (step) => ({
      w: leaping(step),
      'k.bias': drifted(step / 1e6 + (step >= 60 ? 0.1 : 0)),
    });
    const { text, titles } = await judge(runOf(STEPS, weightsAt));
    expect(text).toMatch(/^w moved \d+ times as far as usual at step 60\./);
    expect(titles[0]).toMatch(/^1 weight jumps at step 60, with 1 other jump \(/);
  });

  test('of weights is not hidden by a buffer that explodes', async () => {
    const weightsAt = (step) => ({ w: leaping(step), 'bn.running_var': [step < 60 ? step : 1e9] });
    expect((await judge(runOf(STEPS, weightsAt))).text).toMatch(/^w moved/);
  });

  test.each([steady, leaping])(
    'of a buffer is told before an Inf in its layer: %#',
    async (moving) => {
      const weightsAt = (step) => ({
        w: moving(step),
        'bn.running_mean': step < 80 ? steady(step) : drifted(1e9),
        'bn.running_var': [step < 80 ? step : Infinity],
      });
      expect((await judge(runOf(STEPS, weightsAt))).text).toMatch(/bn\.running_mean moved/);
    },
  );

  test('is not followed by the advice to take a later checkpoint', async () => {
    const spiked = runOf(STEPS, (step) => ({ w: leaping(step) }));
    const path = 'run/step_20.safetensors';
    expect((await judge({ ...spiked, [path]: new Uint8Array() })).text).not.toMatch(/last whole/);
    expect((await judge({ ...spiked, [path]: spiked[path].slice(0, -4) })).text).toMatch(
      /Go back to step 50/,
    );
  });
});

test('a lone matrix of zeros is a note, as a head may start so', async () => {
  const [full, zero] = [1, 0].map((value) => [
    [value, 2 * value],
    [3 * value, 4 * value],
  ]);
  const { severity, kinds } = await judge({
    'a.safetensors': safetensorsOf({ 'a.weight': full, 'head.weight': zero }),
  });
  expect([severity, kinds]).toEqual(['note', ['note zero-weights head.weight']]);
});

describe('of two checkpoints', () => {
  test('rounding goes from the finer type, whichever comes first', async () => {
    const header = safetensorsHeader([['w', [2]]])
      .toString('latin1')
      .replace('"F32"', '"F64"')
      .replace('[2]', '[1]');
    const { text } = await judge({
      'a.safetensors': safetensorsOf({ w: [0.1] }),
      'b.safetensors': Buffer.concat([
        Buffer.from(header, 'latin1'),
        Buffer.from(Float64Array.of(0.1).buffer),
      ]),
    });
    expect(text).toContain('only by rounding f64 to f32');
  });

  test('names that do not pair lead', async () => {
    const { text } = await judge({
      'a.safetensors': safetensorsOf({ head: [1], 'blocks.0': [1], 'blocks.1': [1] }),
      'b.safetensors': safetensorsOf({ head: [1], 'layers.0': [1], 'layers.1': [1] }),
    });
    expect(text).toMatch(/^2 of 3 tensors did not pair.*rename rule/);
  });
});

test("a criterion's class weights are constant, and no frozen weight", async () => {
  const weightsAt = (step) => ({ w: steady(step), 'loss/weight': [1, 2] });
  expect(await judge(runOf(STEPS, weightsAt))).toMatchObject({
    severity: 'healthy',
    kinds: ['note frozen loss/weight'],
  });
});

test('a NaN in a stored metric is told apart from one in the weights', async () => {
  const runUntil = (end) =>
    runOf(STEPS, (step) => ({
      w: step < end ? steady(step) : [NaN, 1, 1, 1],
      val_auc: [step, NaN],
    }));
  const { text, kinds } = await judge(runUntil(90));
  expect(text).toMatch(/^The weights are finite\. Only the stored metric val_auc is not/);
  expect(kinds).toEqual(['warning non-finite val_auc']);
  expect((await judge(runUntil(60))).text).toMatch(/^NaN first appears at step 60, in w \(/);
});

test.each(['mixed_f16', 'score_net.scale', 'score.bias'])('%s is no metric', async (name) => {
  const { kinds } = await judge({ 'a.safetensors': safetensorsOf({ [name]: [NaN, 1] }) });
  expect(kinds).toEqual([`error non-finite ${name}`]);
});

test('an order by name is not taken for one in time', async () => {
  const { text } = await judge({
    'final.safetensors': safetensorsOf({ w: [NaN] }),
    'warm.safetensors': safetensorsOf({ w: [1] }),
  });
  expect(text).toMatch(/Use warm\..*order of their names/);
  expect(text).not.toContain('earlier one');
});
