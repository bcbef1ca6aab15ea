import { expect, onTestFinished, test } from 'vitest';
import { inputFile, scanInputs } from '../../test/support/session';
import { LIMITS } from '../model/limits';

test.each(['none', 'first', 'last'])(
  'the limit of tensors, here lowered, is exact (metadata: %s)',
  async (place) => {
    const limit = LIMITS.tensors as { max: number };
    const { max } = limit;
    onTestFinished(() => void (limit.max = max));
    limit.max = 10;
    async function errorsWith(count: number) {
      const entries = Array.from({ length: count }, (_, at) => [
        `t${at}`,
        { dtype: 'U8', shape: [1], data_offsets: [at, at + 1] },
      ]);
      if (place !== 'none') entries.splice(place === 'first' ? 0 : count, 0, ['__metadata__', {}]);
      const header = JSON.stringify(Object.fromEntries(entries));
      const file = new Blob([BigUint64Array.of(BigInt(header.length)), header, 'x'.repeat(count)]);
      return (await scanInputs([inputFile('a.safetensors', file)])).catalog.errors.map(
        ({ kind }) => kind,
      );
    }
    expect([await errorsWith(10), await errorsWith(11)]).toEqual([[], ['limit']]);
  },
);
