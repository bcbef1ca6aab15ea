import { expect, test } from 'vitest';
import { catalogOfInputs, fixture, inputsOf } from '../../test/support/catalog';
import { serveJobs } from './job-server';
import { Pool } from './pool';

test('a file that kills its worker is the only one refused', async () => {
  const pool = new Pool((onReply, onDeath) => {
    const handle = serveJobs(onReply);
    return {
      post(request) {
        const files =
          request.type === 'cancel'
            ? []
            : (request.input as { tasks }).tasks.flatMap((task) => task.files);
        if (files.some(({ path }) => path === 'step_33.npy'))
          setTimeout(onDeath, 0, 'out of memory');
        else handle(request);
      },
      terminate: () => undefined,
    };
  }, 1);
  const array = fixture('numpy-c-order', 'weights.npy');
  const files = Object.fromEntries(
    Array.from({ length: 70 }, (_, step) => [`step_${step}.npy`, array]),
  );
  const { checkpoints, errors } = await catalogOfInputs(inputsOf(files), pool);
  expect(checkpoints).toHaveLength(69);
  expect(errors).toMatchObject([
    { file: 'step_33.npy', message: expect.stringContaining('out of memory') },
  ]);
});
