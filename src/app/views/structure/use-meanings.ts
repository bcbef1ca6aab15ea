import { useEffect, useMemo, useState } from 'react';
import type { Meanings } from '../../../model/axes';
import { tensorNamed } from '../../../model/checkpoint';
import type { InputFile } from '../../../model/origin';
import type { Tensor } from '../../../model/tensor';
import { meaningsOf } from '../../state/architecture';
import { useOptionalSelection } from '../../state/selection';
import { backend } from '../../state/session';

type Tokens = readonly (string | undefined)[];

/** The last that was read. One that cannot be read leaves the rows their numbers. */
let last: { readonly id: string; readonly tokens: Promise<Tokens> } | undefined;

function tokensIn(file: InputFile): Promise<Tokens> {
  const { id } = file.origin;
  if (last?.id !== id)
    last = { id, tokens: backend.pool.run('structure.vocabulary', file).catch(() => []) };
  return last.tokens;
}

/** Embeddings are padded, and a few tokens may lack a row. More unlike, it is another model's. */
const fits = ({ length }: Tokens, rows: number): boolean =>
  length >= rows / 2 && length <= 1.01 * rows + 8;

/** For a tensor of the selected checkpoint, or a difference or a part that goes by its name. */
export function useMeanings({ name, shape }: Pick<Tensor, 'name' | 'shape'>): Meanings {
  const checkpoint = useOptionalSelection()?.checkpoint;
  const sizes = shape.join();
  const [meanings, rows] = useMemo(() => {
    const whole = checkpoint && tensorNamed(checkpoint, name);
    const shown = sizes.split(',').map(Number);
    if (!checkpoint || whole?.shape.length !== shown.length) return [[], 0];
    const kept = meaningsOf(checkpoint, whole).map((meaning, axis) =>
      meaning?.kind === 'token' || whole.shape[axis] === shown[axis] ? meaning : undefined,
    );
    return [kept, whole.shape[0] ?? 0];
  }, [checkpoint, name, sizes]);
  const file = meanings[0]?.kind === 'token' ? checkpoint?.tokenizer : undefined;
  const [read, setRead] = useState<{ file: InputFile; tokens: Tokens }>();
  useEffect(() => {
    if (file) void tokensIn(file).then((tokens) => setRead({ file, tokens }));
  }, [file]);
  return useMemo(
    () =>
      read && file && fits(read.tokens, rows)
        ? meanings.with(0, { kind: 'token', tokens: read.tokens })
        : meanings,
    [meanings, rows, read, file],
  );
}
