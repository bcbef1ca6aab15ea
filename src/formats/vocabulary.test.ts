import { expect, test } from 'vitest';
import { blobOrigin } from '../bytes/blob';
import { sourceOf } from '../bytes/sources';
import { readVocabulary } from './vocabulary';

const read = (path, content) =>
  readVocabulary(
    sourceOf(
      blobOrigin(
        new Blob([
          typeof content === 'string' || Buffer.isBuffer(content)
            ? content
            : JSON.stringify(content),
        ]),
      ),
    ),
    path,
    new AbortController().signal,
  );

test('byte-level tokens are decoded, and added ones take their own ids', async () => {
  const vocab = { Ġthe: 1, constructor: 0, 'ĠcafÃ©': 2, Ċ: 3, Ã: 4 };
  const added_tokens = [{ id: 6, content: '<|end|>' }];
  expect(await read('tokenizer.json', { model: { vocab }, added_tokens })).toEqual([
    'constructor',
    '␣the',
    '␣café',
    '\\n',
    '<0xc3>',
    undefined,
    '<|end|>',
  ]);
});

test('Unigram pieces, a plain map and a list of lines are read too', async () => {
  expect(await read('tokenizer.json', { model: { vocab: [['▁é', -1]] } })).toEqual(['␣é']);
  expect(await read('vocab.json', { b: 1, a: 0 })).toEqual(['a', 'b']);
  expect(await read('vocab.txt', '\ufeff[PAD]\r\n##ing\r\n')).toEqual(['[PAD]', '##ing']);
});

test("a GGUF's tokens are read whole, past the thousand that its details keep", async () => {
  const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
  const u64 = (value) => Buffer.concat([u32(value), u32(0)]);
  const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
  const tokens = Array.from({ length: 1500 }, (_, id) => text(`▁t${id}`));
  const list = [text('tokenizer.ggml.tokens'), u32(9), u32(8), u64(1500), ...tokens];
  const file = Buffer.concat([Buffer.from('GGUF'), u32(3), u64(0), u64(1), ...list]);
  expect((await read('model.gguf', file)).slice(-2)).toEqual(['␣t1498', '␣t1499']);
});
