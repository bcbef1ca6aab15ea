// Whatever may hold values is listed as a tensor, or is named as not read.
import { afterEach, expect, test, vi } from 'vitest';
import { runDiff } from '../src/cli/diff';
import { Session } from '../src/engine/session';
import { catalogOf, filesOf, fixture, inputsOf } from './support/catalog';
import { localPool, reportOf, scanCase, scanInputs } from './support/session';

afterEach(() => vi.restoreAllMocks());

async function diff(a, b) {
  let output = '';
  vi.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((output += text)));
  const side = (name, bytes) => ({ name, files: inputsOf({ 'model.pt': bytes }) });
  return {
    code: await runDiff(new Session(localPool()), [side('A', a), side('B', b)], {}),
    output,
  };
}

/** A pickled dict of arrays, with one more item. */
function pickleWith(item: string) {
  const dict = fixture('whole-jax-pickle', 'params.pkl').subarray(0, -1);
  return Buffer.concat([dict, Buffer.from(`Vextra\n${item}s.`, 'latin1')]);
}

const HOLDERS = {
  'an unknown object': (last) => `cmystery\nArray\nC\x64${'a'.repeat(99)}${last}\x85R`,
  'a list of numbers': (last) => `(${'F0.5\n'.repeat(99)}F${last}\nl`,
};

test.each(Object.entries(HOLDERS))(
  '%s is named as not checked, and compared',
  async (_, holder) => {
    const [one, other] = [pickleWith(holder(1)), pickleWith(holder(2))];
    const { verdict, findings } = reportOf(await scanInputs(inputsOf({ 'model.pkl': one })));
    expect(JSON.stringify(verdict.notChecked)).toContain('may hold values');
    expect(JSON.stringify(findings)).toContain('extra');
    expect((await diff(one, one)).code).toBe(0);
    expect(await diff(one, other)).toEqual({
      code: 1,
      output: expect.stringMatching(/changed +extra/),
    });
  },
);

test('the packed weights of a quantised LSTM are compared', async () => {
  const files = await filesOf('whole-quantised-lstm');
  expect((await diff(files['a/model.pt'], files['again/model.pt'])).code).toBe(0);
  expect((await diff(files['a/model.pt'], files['b/model.pt'])).output).toMatch(/changed +rnn\./);
});

test.each(['onnx-constant', 'onnx-function', 'traced-constant'])(
  'NaN is found in a %s',
  async (name) => {
    const { findings } = reportOf(await scanCase(`whole-nan-${name}`));
    expect(findings).toContainEqual(
      expect.objectContaining({ kind: 'non-finite', severity: 'error' }),
    );
  },
);

test('sound constants raise no alarm, though some are infinite', async () => {
  for (const [path, bytes] of Object.entries(await filesOf('whole-sound-constants'))) {
    const { verdict } = reportOf(await scanInputs(inputsOf({ [path]: bytes })));
    expect(['healthy', 'note'], path).toContain(verdict.severity);
  }
});

test.each(['gguf', 'safetensors'])('a cut in a %s type without a decoder shows', async (format) => {
  const files = await filesOf(`whole-cut-undecoded-${format}`);
  const problemsOf = async (folder) => {
    const bytes = files[`${folder}/model.${format}`];
    return (await catalogOf({ model: bytes })).checkpoints[0].problems.map(({ kind }) => kind);
  };
  expect([await problemsOf('cut'), await problemsOf('whole')]).toEqual([['truncated'], []]);
});

test('bytes after the last tensor of a safetensors file are reported', async () => {
  const [bytes] = Object.values(await filesOf('safetensors-cnn'));
  const { checkpoints } = await catalogOf({ model: Buffer.concat([bytes, Buffer.alloc(3)]) });
  expect(checkpoints[0].problems).toMatchObject([{ kind: 'extra-bytes' }]);
});
