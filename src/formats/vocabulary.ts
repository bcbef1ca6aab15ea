// The text of each token, from a tokenizer's file or a GGUF header.
import * as v from 'valibot';
import type { ByteSource } from '../bytes/source';
import { checkLimit } from '../model/limits';
import { readGgufTokens } from './gguf';

/** By id. */
export type Vocabulary = readonly (string | undefined)[];

/** Valibot's own record leaves out keys such as `constructor`, which are tokens too. */
const Ids = v.pipe(
  v.custom<object>((value) => typeof value === 'object' && value !== null && !Array.isArray(value)),
  v.transform((ids) => Object.entries(ids)),
  v.array(v.tuple([v.string(), v.number()])),
);
/** A Unigram model lists its pieces with their scores. */
const Pieces = v.pipe(
  v.array(v.tuple([v.string(), v.number()])),
  v.transform((pieces) => pieces.map(([text], id): [string, number] => [text, id])),
);
const Tokenizer = v.pipe(
  v.object({
    model: v.object({ vocab: v.union([Pieces, Ids]) }),
    added_tokens: v.nullish(v.array(v.object({ id: v.number(), content: v.string() })), []),
  }),
  v.transform(({ model, added_tokens }) => [
    ...model.vocab,
    ...added_tokens.map(({ content, id }): [string, number] => [content, id]),
  ]),
);

function tokensInJson(text: string): Vocabulary {
  const entries = v.parse(v.union([Tokenizer, Ids]), JSON.parse(text));
  const tokens: string[] = [];
  for (const [token, id] of entries) {
    checkLimit('documentValues', id);
    tokens[id] = token;
  }
  return Array.from(tokens);
}

/** GPT-2's byte-level alphabet: the printable bytes stand for themselves, and the others follow 255. */
const BYTES = new Map<string, number>();
for (let byte = 0, moved = 0; byte < 256; byte++) {
  const isPrintable = (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  BYTES.set(String.fromCharCode(isPrintable ? byte : 256 + moved++), byte);
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

function fromByteLevel(token: string): string {
  const bytes = Array.from(token, (letter) => BYTES.get(letter) ?? -1);
  if (bytes.includes(-1)) return token;
  try {
    return strictUtf8.decode(Uint8Array.from(bytes));
  } catch {
    return `<0x${bytes.map((byte) => byte.toString(16).padStart(2, '0')).join('')}>`;
  }
}

const MOST_LETTERS = 40;

/** Spaces and what cannot be seen are spelled out, so that unlike tokens look unlike. */
const visible = (token: string): string =>
  token
    .slice(0, MOST_LETTERS)
    .replace(/[ ▁]/g, '␣')
    .replace(
      /\p{C}/gu,
      (it) => ({ '\n': '\\n', '\t': '\\t' })[it] ?? `\\u{${it.codePointAt(0)!.toString(16)}}`,
    );

async function readTokens(
  source: ByteSource,
  path: string,
  signal: AbortSignal,
): Promise<Vocabulary> {
  if (!/\.(json|txt)$/i.test(path)) return readGgufTokens(source, signal);
  checkLimit('headerBytes', source.size);
  const text = new TextDecoder().decode(await source.read(0, source.size, signal));
  return /\.txt$/i.test(path) ? text.replace(/\r?\n$/, '').split(/\r?\n/) : tokensInJson(text);
}

/** From `tokenizer.json`, `vocab.json`, `vocab.txt` or a GGUF file. */
export async function readVocabulary(
  source: ByteSource,
  path: string,
  signal: AbortSignal,
): Promise<Vocabulary> {
  const tokens = await readTokens(source, path, signal);
  // A multilingual vocabulary has a few words that truly begin with this letter.
  const isByteLevel = tokens.filter((token) => token?.startsWith('Ġ')).length > tokens.length / 50;
  return tokens.map((token) => token && visible(isByteLevel ? fromByteLevel(token) : token));
}
