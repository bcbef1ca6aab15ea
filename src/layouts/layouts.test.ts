import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { tarOf, zstdOf } from '../../test/support/archives';
import { catalogOf, filesOf, inputsOf, type Files } from '../../test/support/catalog';
import {
  rowShards,
  stored,
  torchSave,
  wrapped,
  zero3,
  type ValuesOf,
} from '../../test/support/ranks';
import { localPool, reportOf, scanInputs } from '../../test/support/session';
import { bytesOf, safetensors } from '../../test/support/writers';
import { Session } from '../engine/session';
import { countOf, hasValues } from '../model/tensor';
import { readBlocks } from '../values/read';

const without = (files: Files, pattern: RegExp) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !pattern.test(path)));
const changed = (files: Files, pattern: RegExp, change: (bytes) => Uint8Array | string) =>
  Object.fromEntries(
    Object.entries(files).map(([path, bytes]) => [
      path,
      pattern.test(path) ? change(bytes) : bytes,
    ]),
  );
const inFolder = (folder: string, files) =>
  Object.fromEntries(
    Object.entries(files).map(([name, parts]) => [`${folder}/${name}`, bytesOf(parts as never)]),
  );
const halved = (bytes: Uint8Array) => bytes.subarray(0, bytes.length >> 1);
const weights = (name: string, value = 1) =>
  bytesOf(safetensors([{ name, count: 2, head: [value, 2] }]));
const lostIn = ({ tensors }) =>
  tensors.filter((it) => it.role === 'weight' && !hasValues(it)).map(({ name }) => name);
const findingsOf = async (files: Files) =>
  reportOf(await scanInputs(inputsOf(files))).findings.filter(
    ({ severity }) => severity !== 'note',
  );

/** Each value is its position, and the padding is NaN. */
const positions: ValuesOf = ({ shape }, from, count) =>
  stored(Array.from({ length: count }, (_, at) => (from + at < countOf(shape) ? from + at : NaN)))
    .data;

test.each([zero3, rowShards])(
  '%o puts every value in its place, for any shapes and ranks',
  async (write) => {
    const shapes = fc.array(
      fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 3 }),
      { minLength: 1, maxLength: 3 },
    );
    await fc.assert(
      fc.asyncProperty(shapes, fc.integer({ min: 1, max: 11 }), async (all, ranks) => {
        const parameters = all.map((shape, at) => ({ name: `w${at}`, shape }));
        const [{ tensors, problems }] = (
          await catalogOf(inFolder('step_1', write(parameters, ranks, positions)))
        ).checkpoints;
        expect([problems, tensors.slice(0, all.length).map(({ shape }) => shape)]).toEqual([
          [],
          all,
        ]);
        for (const tensor of tensors) {
          const read: number[] = [];
          for await (const { values } of readBlocks(tensor)) read.push(...values);
          expect(read).toEqual([...Array(countOf(tensor.shape)).keys()]);
        }
      }),
      { seed: 1, numRuns: 12 },
    );
  },
);

describe('ZeRO', () => {
  const step = async (name: string) => without(await filesOf(name), /step40/);

  test('a cut file of stage 2 spoils only the weights that lie in it, and is named', async () => {
    const { checkpoints, errors } = await catalogOf(
      changed(await step('zero-stage2'), /pp_rank_1/, halved),
    );
    expect(lostIn(checkpoints[0])).toEqual([
      'up.weight',
      'down.weight',
      'down.bias',
      'norm.weight',
      'norm.bias',
    ]);
    expect(checkpoints[0].problems).toMatchObject([{ message: expect.stringContaining('rank 1') }]);
    expect(errors).toMatchObject([
      { kind: 'truncated', file: expect.stringContaining('pp_rank_1') },
    ]);
  });

  test('without its optimizer files, stage 2 still has its 16-bit weights', async () => {
    const [checkpoint] = (await catalogOf(without(await step('zero-stage2'), /optim/))).checkpoints;
    expect([lostIn(checkpoint), checkpoint.tensors[1].dtype]).toEqual([[], 'bf16']);
    expect(checkpoint.problems).toMatchObject([{ kind: 'missing-shard' }]);
  });

  test('in a Trainer’s folder it is the optimizer of the weights file, whatever step it counts', async () => {
    const parameters = [{ name: 'w', shape: [2] }];
    const { checkpoints } = await catalogOf({
      ...inFolder('checkpoint-11/global_step10', zero3(parameters, 2, positions)),
      'checkpoint-11/model.safetensors': weights('w'),
      'checkpoint-11/trainer_state.json': '{"global_step": 11, "log_history": []}',
    });
    expect(checkpoints).toMatchObject([{ step: 11, writers: { ranks: [{}, {}] } }]);
    expect(checkpoints[0].tensors.map(({ name, role, slotOf }) => [name, role, slotOf])).toEqual([
      ['w', 'weight', undefined],
      ['global_step/w', 'optimizer', undefined],
      ['global_step/optimizer/state/w/exp_avg', 'optimizer', 'w'],
    ]);
  });

  test.each([
    ['mp_rank_01_model_states.pt', 'tensor'],
    ['layer_01-model_00-model_states.pt', 'pipeline'],
    ['layer_0_expert_1_mp_rank_00_model_states.pt', 'expert'],
  ])('with %s it is refused as %s parallelism', async (name, kind) => {
    const { errors, checkpoints } = await catalogOf({
      ...(await step('zero-stage2')),
      [`run/global_step20/${name}`]: weights('w'),
    });
    expect([checkpoints, errors]).toMatchObject([
      [],
      [{ message: expect.stringContaining(`with ${kind}`) }],
    ]);
  });

  test('partitions of another model are refused', async () => {
    const [small, large] = [4, 8].map((size) =>
      inFolder('z', zero3([{ name: 'w', shape: [size] }], 2, positions)),
    );
    const { errors } = await catalogOf({ ...small, ...without(large, /model/) });
    expect(errors).toMatchObject([
      { file: 'z', message: expect.stringContaining('do not add up') },
    ]);
  });
});

describe('a file for each rank', () => {
  test('a missing one spoils only what no other holds', async () => {
    const [checkpoint] = (await catalogOf(without(await filesOf('ranks-two-axes'), /rank_3/)))
      .checkpoints;
    expect(lostIn(checkpoint)).toEqual(['blocks.weight', 'twice.weight', 'summed']);
    expect(checkpoint.problems).toMatchObject([{ message: expect.stringContaining('rank 3') }]);
  });

  test('verl’s actor and critic are one checkpoint', async () => {
    const shares = rowShards([{ name: 'fc.weight', shape: [4, 2] }], 2, positions);
    const { checkpoints } = await catalogOf({
      ...inFolder('global_step_5/actor', shares),
      ...inFolder('global_step_5/critic', shares),
    });
    expect(checkpoints).toMatchObject([
      {
        step: 5,
        tensors: ['fc.weight', 'critic/fc.weight'].map((name) => ({ name, shape: [4, 2] })),
      },
    ]);
  });

  test('a strided shard is listed and not guessed at', async () => {
    const shares = inFolder(
      'step_1',
      rowShards([{ name: 'w', shape: [4, 2] }], 2, positions, '_StridedShard'),
    );
    const [{ tensors }] = (await catalogOf(shares)).checkpoints;
    expect(tensors).toMatchObject([
      { shape: [4, 2], values: { reason: expect.stringContaining('StridedShard') } },
    ]);
  });

  test('a ShardedTensor is listed and not guessed at', async () => {
    const file = bytesOf(
      torchSave({ w: wrapped('_shard.api.ShardedTensor', [4], [[stored([1, 2])]]) }),
    );
    const { checkpoints } = await catalogOf({
      'model_world_size_2_rank_0.pt': file,
      'model_world_size_2_rank_1.pt': file,
    });
    expect(checkpoints[0].tensors).toMatchObject([
      { name: 'w', shape: [4], values: { reason: expect.stringContaining('ShardedTensor') } },
    ]);
  });

  test('the last part of a Llama is missed, though no file counts them', async () => {
    const [checkpoint] = (
      await catalogOf(without(await filesOf('ranks-llama-repeated-heads'), /03/))
    ).checkpoints;
    expect(checkpoint.problems).toMatchObject([{ message: expect.stringContaining('rank 3') }]);
    expect(lostIn(checkpoint)).not.toContain('layers.0.attention.wk.weight');
  });

  test.each([
    ['shares', [0, 1, -1, 0], 1, 'warning', 'tensor-parallel shares'],
    ['copies that drifted', [1, 0.1, 0, 1], 1, 'error', 'different weights'],
    ['copies that never agreed', [0, 1, -1, 0], 1.1, 'error', 'different weights'],
    ['shares with a NaN', [0, 1, NaN, 0], 1, 'error', 'Rank 1 holds NaN'],
  ])('files of like shapes that are %s', async (_, matrix, norm, severity, words) => {
    const rank = (values, gain) =>
      bytesOf(torchSave({ 'fc.weight': stored(values, [2, 2]), 'norm.weight': stored([gain, 1]) }));
    const files = { 'model_rank0.pt': rank([1, 0, 0, 1], 1), 'model_rank1.pt': rank(matrix, norm) };
    expect(await findingsOf(files)).toMatchObject([
      { kind: 'replica-mismatch', severity, message: expect.stringContaining(words) },
    ]);
  });

  test('copies are compared, and an adapter’s ranks are no ranks', async () => {
    const copies = {
      'step_1_rank0.safetensors': weights('fc.weight'),
      'step_1_rank1.safetensors': weights('fc.weight', 3),
    };
    expect(await findingsOf(copies)).toMatchObject([{ kind: 'replica-mismatch' }]);
    expect(
      (await catalogOf({ 'rank8.safetensors': weights('w'), 'rank16.safetensors': weights('w') }))
        .checkpoints,
    ).toHaveLength(2);
  });
});

test('Orbax’s chunks name their hosts, also where one host’s files are missing', async () => {
  const files = without(await filesOf('orbax-two-hosts'), /\/30\//);
  const kernelIn = ({ tensors }) => tensors.find(({ name }) => name === 'params/Dense_0/kernel');
  const [whole] = (await catalogOf(files)).checkpoints;
  const hosts = kernelIn(whole).values.chunks.map(({ rank }) => rank);
  expect(new Set(hosts)).toEqual(new Set([0, 1]));
  expect(whole.writers.hosts.map(({ present }) => present)).toEqual([true, true]);

  const [lacking] = (await catalogOf(without(files, /process_1/))).checkpoints;
  expect(kernelIn(lacking).values.pieces.map(({ rank }) => rank)).toEqual(hosts);
  expect(lacking.writers.hosts.map(({ present }) => present)).toEqual([true, false]);
});

describe.each([
  ['gz', gzipSync],
  ['zst', zstdOf],
])('compressed as .%s', (ending, compress) => {
  const state = (step) => Buffer.from(`{"global_step": ${step}, "log_history": []}`);

  test('a Trainer’s state still gives the step, and an index still misses a shard', async () => {
    const index = JSON.stringify({ weight_map: { a: 'a.safetensors', b: 'b.safetensors' } });
    const { checkpoints } = await catalogOf({
      [`save/trainer_state.json.${ending}`]: compress(state(7)),
      [`save/model.safetensors.index.json.${ending}`]: compress(Buffer.from(index)),
      'save/a.safetensors': weights('a'),
    });
    expect(checkpoints).toMatchObject([{ step: 7, problems: [{ kind: 'missing-shard' }] }]);
  });

  test('an archive for each step is a run', async () => {
    const saves = [10, 20].map((step) => [
      `checkpoint-${step}.tar.${ending}`,
      compress(
        tarOf({ 'model.safetensors': weights('w', step), 'optimizer.safetensors': weights('m') }),
      ),
    ]);
    const { checkpoints } = await catalogOf(Object.fromEntries(saves));
    expect(checkpoints.map(({ step, tensors }) => [step, tensors.length])).toEqual([
      [10, 2],
      [20, 2],
    ]);
  });
});

describe('a distributed checkpoint', () => {
  test.each([/__1\.metadata/, /__1/, /__0_0/])('without collectives misses %s', async (pattern) => {
    const [{ problems }] = (
      await catalogOf(without(await filesOf('group-dcp-no-collectives'), pattern))
    ).checkpoints;
    expect(problems).toMatchObject([{ kind: 'missing-shard' }]);
  });

  test('as safetensors is truncated where a file is cut', async () => {
    const files = changed(await filesOf('dcp-safetensors'), /__1_0/, (bytes) =>
      bytes.subarray(0, -4),
    );
    expect((await catalogOf(files)).checkpoints[0].problems).toMatchObject([{ kind: 'truncated' }]);
  });
});

describe('shards', () => {
  const numbered = (total: number, ...shards: number[]) =>
    Object.fromEntries(
      shards.map((at) => [`m/model-0000${at}-of-0000${total}.safetensors`, weights(`w${at}`)]),
    );

  test.each([
    [[1, 2], []],
    [[0, 1, 2], []],
    [[0, 1], ['warning']],
    [[0, 2], ['error']],
  ])('%j of 2 give %j', async (shards, severities) => {
    expect((await findingsOf(numbered(2, ...shards))).map(({ severity }) => severity)).toEqual(
      severities,
    );
  });

  test('one from an earlier save is stale, and no second model', async () => {
    expect(await findingsOf({ ...numbered(2, 1, 2), ...numbered(3, 3) })).toMatchObject([
      { kind: 'stale-file', message: expect.stringContaining('00003-of-00003') },
    ]);
  });

  test('two saves in a step’s folder are stale only if they differ', async () => {
    const folder = (value: number) => ({
      'step_1/model.safetensors': weights('fc.weight'),
      'step_1/pytorch_model.bin': bytesOf(torchSave({ 'fc.weight': stored([value, 2]) })),
    });
    expect([await findingsOf(folder(1)), await findingsOf(folder(5))]).toMatchObject([
      [],
      [{ kind: 'stale-file' }],
    ]);
  });

  test('an LFS pointer leaves the model incomplete, and its tensors without a shape', async () => {
    const files = changed(
      await filesOf('safetensors-sharded'),
      /00002-of/,
      () => 'version https://git-lfs.github.com/spec/v1\n',
    );
    const snapshot = await scanInputs(inputsOf(files));
    const { checkpoints, errors } = reportOf(snapshot);
    expect([errors.length, [...snapshot.diagnosis.marks.values()]]).toMatchObject([
      1,
      [{ text: 'incomplete' }],
    ]);
    expect(checkpoints[0].tensors.find(({ unreadable }) => unreadable).shape).toBeNull();
  });
});

test.each(['zero-stage3', 'ranks-fsdp-verl', 'group-hf-rank-shards'])(
  '%s is the same in a zip, and file by file',
  async (name) => {
    const files = await filesOf(name);
    const namesIn = ({ runs, errors }) => [
      errors,
      runs[0].checkpoints.map(({ tensors, problems }) => [problems, tensors.map((it) => it.name)]),
    ];
    const whole = namesIn(await catalogOf(files));
    expect(namesIn(await catalogOf({ 'all.zip': zipSync(files, { level: 0 }) }))).toEqual(whole);
    const session = new Session(localPool());
    for (const input of inputsOf(files))
      await session.update({ arrivals: [input], young: [], deleted: [], renamed: [] });
    session.cancel();
    expect(namesIn(session.snapshot.catalog)).toEqual(whole);
  },
);

test('a Trainer’s history comes from its newest save, and each save has its own last loss', async () => {
  const stateAt = (global_step: number) => {
    const log_history = Array.from({ length: global_step }, (_, at) => ({
      loss: 1 / (at + 1),
      step: at + 1,
    }));
    return JSON.stringify({ global_step, log_history, max_steps: 9000 }, null, 2);
  };
  const files = [2000, 4000].flatMap((step) => [
    [`out/checkpoint-${step}/trainer_state.json`, stateAt(step)],
    [`out/checkpoint-${step}/model.safetensors`, weights('w')],
  ]);
  const { runs, checkpoints } = await catalogOf(Object.fromEntries(files));
  expect(checkpoints.map(({ loss }) => loss)).toEqual([1 / 2000, 1 / 4000]);
  expect(runs[0].series![0].steps).toHaveLength(4000);
  expect(checkpoints[0].details.get('trainer_state.json')).toEqual(
    new Map([
      ['global_step', 2000],
      ['max_steps', 9000],
    ]),
  );
  expect(checkpoints[0].fileKinds).toEqual(['safetensors', 'A Trainer’s state']);
});
