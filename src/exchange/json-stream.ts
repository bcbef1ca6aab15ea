// JSON in pieces, since a large report is longer than any string may be.

/** A list whose items are made only as they are written. */
export class LazyList {
  constructor(readonly items: Iterable<object>) {}
}

export function lazily<Item>(items: Iterable<Item>, make: (item: Item) => object): LazyList {
  function* made(): Iterable<object> {
    for (const item of items) yield make(item);
  }
  return new LazyList(made());
}

const PIECE_CHARACTERS = 2 ** 16;

const isRecordList = (value: unknown): value is object[] | LazyList =>
  value instanceof LazyList ||
  (Array.isArray(value) && typeof value[0] === 'object' && value[0] !== null);

function spelled(value: unknown): unknown {
  if (typeof value === 'bigint')
    return value > 2n ** 53n || value < -(2n ** 53n) ? String(value) : Number(value);
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
}

/** JSON lets these control characters through, and a terminal would obey them. */
const inert = (json: string): string =>
  json.replace(/[\u007f-\u009f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** One line for each record, which suits `grep` and keeps a large report small. All text goes through `clean`. */
export function* jsonPieces(document: object, clean: (text: string) => string): Iterable<string> {
  const replacer = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? clean(value) : spelled(value);
  let piece = '';

  function* layOut(value: unknown, indent: string): Iterable<string> {
    const inner = `${indent}  `;
    let separator = '';
    if (isRecordList(value)) {
      piece += '[';
      for (const item of value instanceof LazyList ? value.items : value) {
        piece += `${separator}\n${inner}`;
        separator = ',';
        yield* layOut(item, inner);
      }
      piece += separator ? `\n${indent}]` : ']';
    } else if (
      typeof value === 'object' &&
      value !== null &&
      Object.values(value).some(isRecordList)
    ) {
      piece += '{';
      for (const [key, field] of Object.entries(value)) {
        if (field === undefined) continue;
        piece += `${separator}\n${inner}${JSON.stringify(key)}: `;
        separator = ',';
        yield* layOut(field, inner);
      }
      piece += `\n${indent}}`;
    } else piece += JSON.stringify(value, replacer);
    if (piece.length < PIECE_CHARACTERS) return;
    yield inert(piece);
    piece = '';
  }

  yield* layOut(document, '');
  yield inert(piece);
}
