import { describe, expect, test } from 'vitest';
import { catalogOf, filesOf, fixture, type Files } from '../../test/support/catalog';
import { bytesOf, safetensors, torchZip } from '../../test/support/writers';

const weights = (name = 'w', metadata?: Record<string, string>) =>
  bytesOf(safetensors([{ name, count: 2, head: [1] }], metadata));
const saved = (name = 'w') => bytesOf(torchZip([{ name, count: 2, head: [1] }]));
const heap = (...paths: string[]): Files =>
  Object.fromEntries(paths.map((path) => [path, saved()]));
const without = (files: Files, pattern: RegExp) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !pattern.test(path)));

async function runsOf(files: Files) {
  const { runs } = await catalogOf(files);
  return Object.fromEntries(runs.map((run) => [run.name, run.checkpoints.map(({ id }) => id)]));
}

describe('steps', () => {
  test.each([
    ['step_58.pt', 58],
    ['epoch=2-step=87.ckpt', 87],
    ['epoch=2-val_loss=0.25.ckpt', 2],
    ['checkpoint_40', 40],
    ['ckpt-7.pth.tar', 7],
    ['checkpoint_epoch_3.pt', 3],
    ['model_200k_steps.pt', 200_000],
    ['iter_0001000/model.pt', 1000],
    ['global_step30/mp_rank_00_model_states.pt', 30],
    ['exp_step_1000/epoch_4.pt', 4],
    ['model_12.pt', 12],
    ['step_18446744073709551615.pt', 18446744073709551615n],
    ['resnet50.pt', null],
    ['llama-2-7b/model.pt', null],
    ['deep3.pt', null],
    ['005000/model.pt', 5000],
  ])('%s is at %s', async (path, step) => {
    expect((await catalogOf(heap(path))).checkpoints[0].step).toBe(step);
  });

  test('a stored step comes before a named one, and those without any come last', async () => {
    const { checkpoints } = await catalogOf({
      'best.safetensors': weights(),
      'step_1.safetensors': weights('w', { step: '30', loss: '0.5' }),
      'step_2.safetensors': weights(),
    });
    expect(checkpoints.map(({ label, step, loss }) => [label, step, loss])).toEqual([
      ['step_2', 2, null],
      ['step_1', 30, 0.5],
      ['best', null, null],
    ]);
  });
});

describe('a series', () => {
  const stepsOf = async (files) => (await catalogOf(files)).checkpoints.map(({ step }) => step);

  test.each([
    [
      ['final', 'unet_100', 'unet_50', 'unet_2k'],
      [50, 100, 2000, null],
    ],
    [
      ['final', 'unet_100', 'unet_50', 'unet_150'],
      [50, 100, 150, null],
    ],
    [
      ['model-04-1.84', 'model-10-0.91', 'model-07-1.2'],
      [4, 7, 10],
    ],
    [
      ['net_seed_1', 'net_seed_2', 'net_seed_3'],
      [null, null, null],
    ],
    [
      ['llama-7b', 'llama-13b', 'llama-70b'],
      [null, null, null],
    ],
    [
      ['net-2026-01-05', 'net-2026-01-06', 'net-2026-01-07'],
      [null, null, null],
    ],
  ])('of %s has the steps %s', async (names, steps) => {
    expect(await stepsOf(heap(...names.map((name) => `${name}.pt`)))).toEqual(steps);
  });

  test('goes by its folders, not by the counter among its random states', async () => {
    const files = Object.fromEntries(
      [
        [20, '3'],
        [40, '1'],
      ].flatMap(([step, counter]) => [
        [`step_${step}/model.safetensors`, weights()],
        [`step_${step}/random_states_0.pkl`, weights('state', { step: counter })],
      ]),
    );
    expect(await stepsOf(files)).toEqual([20, 40]);
  });

  test.each([
    ['steps that begin anew', ['epoch0_step1', 'epoch0_step2', 'epoch1_step1', 'epoch1_step2']],
    ['steps within an epoch', ['epoch1_step15', 'epoch4_step3', 'epoch8_step11', 'epoch11_step6']],
    ['a second stage', ['epoch0_step10', 'epoch1_step20', 'epoch0_step30', 'epoch1_step40']],
  ])('with %s stands in the order of time', async (_, names) => {
    const runs = await runsOf(heap(...names.map((name) => `${name}.pt`)));
    expect(Object.values(runs)).toEqual([names]);
  });

  test('saved beside another is a run of its own', async () => {
    const [generator, critic] = ['G', 'D'].map((net) =>
      [1, 2, 3, 'latest'].map((epoch) => `${epoch}_net_${net}`),
    );
    expect(await runsOf(heap(...[...generator, ...critic].map((name) => `${name}.pth`)))).toEqual({
      '*_net_D': critic,
      '*_net_G': generator,
    });
  });

  test.each([
    [['good_step_1', 'good_step_2', 'good_step_3', 'bad_step_1'], 2],
    [['teacher_3', 'teacher_6', 'teacher_9', 'student_5', 'student_10'], 2],
    [['lr0.1_step_1', 'lr0.1_step_2', 'lr0.5_step_1', 'lr0.5_step_2'], 2],
    [['step_1', 'step_2', 'resumed_step_3', 'resumed_step_4'], 1],
    [['step_1', 'step_2', 'nan_step_2', 'epoch_1', 'epoch_2'], 1],
    [['epoch=1-loss=0.5', 'epoch=2-loss=0.4', 'epoch=3-loss=0.5', 'epoch=4-loss=0.4'], 1],
  ])('among %s there are %i', async (names, count) => {
    expect(Object.keys(await runsOf(heap(...names.map((name) => `${name}.pt`))))).toHaveLength(
      count,
    );
  });

  test('keeps the copies of its best epochs', async () => {
    const names = ['epoch_1', 'epoch_2', 'epoch_3', 'epoch_4', 'best_epoch_1', 'best_epoch_2'];
    expect(Object.keys(await runsOf(heap(...names.map((name) => `${name}.pt`))))).toHaveLength(1);
  });
});

test.each([
  [
    ['wte', 'h.0.up', 'h.0.down', 'h.1.up', 'head'],
    ['wte', 'h.0.up', 'h.0.down', 'h.1.up', 'head'],
  ],
  [
    ['h.1.up', 'h.10.up', 'h.2.up'],
    ['h.1.up', 'h.2.up', 'h.10.up'],
  ],
])('a PyTorch file with %s lists them as %s', async (names, listed) => {
  const file = bytesOf(torchZip(names.map((name) => ({ name, count: 2, head: [1] }))));
  const [{ tensors }] = (await catalogOf({ 'model.pt': file })).checkpoints;
  expect(tensors.map(({ name }) => name)).toEqual(listed);
});

test('a file that keeps no order lists embeddings first and the head last', async () => {
  const listed = [
    'net.wte.weight',
    'net.h.2.weight',
    'net.h.10.weight',
    'net.ln_f.weight',
    'lm_head.weight',
  ];
  const vectors = listed.toSorted().map((name) => ({ name, count: 2, head: [1] }));
  const [{ tensors }] = (await catalogOf({ 'model.safetensors': bytesOf(safetensors(vectors)) }))
    .checkpoints;
  expect(tensors.map(({ name }) => name)).toEqual(listed);
});

describe('runs and ids', () => {
  test('ids do not depend on the top folder', async () => {
    for (const top of ['', 'output/', 'a/b/']) {
      const runs = await runsOf(
        heap(`${top}checkpoint-10/model.pt`, `${top}checkpoint-5/model.pt`, `${top}model.pt`),
      );
      expect(Object.values(runs)).toEqual([['checkpoint-5', 'checkpoint-10', 'model']]);
    }
  });

  test('files of one name go by their folders, or their extensions', async () => {
    expect(await runsOf(heap('model.pt', 'B/model.pt'))).toEqual({ run: ['B', 'model'] });
    expect(await runsOf(heap('x/base/model.pt', 'x/chat/model.pt'))).toEqual({
      x: ['base', 'chat'],
    });
    expect(await runsOf(heap('x/a.pt', 'x/a.pth'))).toEqual({ x: ['a.pt', 'a.pth'] });
  });

  test('two folders that each hold a series are two runs', async () => {
    const files = heap(
      ...['good', 'bad'].flatMap((run) => [1, 2].map((n) => `top/${run}/checkpoint-${n}/model.pt`)),
      'top/good/final/model.pt',
    );
    expect(await runsOf(files)).toEqual({
      bad: ['bad/checkpoint-1', 'bad/checkpoint-2'],
      good: ['good/checkpoint-1', 'good/checkpoint-2', 'final'],
    });
  });

  test('runs in folders of one name are told apart', async () => {
    const files = heap(
      ...[0, 1].flatMap((v) => [1, 2].map((n) => `logs/version_${v}/checkpoints/epoch=${n}.ckpt`)),
    );
    expect(Object.keys(await runsOf(files))).toEqual([
      'version_0/checkpoints',
      'version_1/checkpoints',
    ]);
  });

  test('a base stands before what was made from it, and a final save after its series', async () => {
    expect(await runsOf(heap('x/finetuned.pt', 'x/pretrained.pt'))).toEqual({
      x: ['pretrained', 'finetuned'],
    });
    const files = {
      ...heap(
        'out/step_1/model.pt',
        'out/step_2/model.pt',
        'out/final/model.pt',
        'zebra-7b/model.pt',
      ),
      'zebra-7b/config.json': '{"model_type": "zebra"}',
    };
    expect(await runsOf(files)).toEqual({ run: ['zebra-7b', 'step_1', 'step_2', 'final'] });
  });

  test('versions whose logs each begin from the start are runs of their own', async () => {
    const files = (start: number) => ({
      ...heap('logs/version_0/checkpoints/step=50.ckpt', 'logs/version_1/checkpoints/step=90.ckpt'),
      'logs/version_0/metrics.csv': 'step,loss\n9,2\n49,1\n',
      'logs/version_1/metrics.csv': `step,loss\n${start},2\n89,1\n`,
    });
    expect([
      Object.keys(await runsOf(files(9))).length,
      Object.keys(await runsOf(files(59))).length,
    ]).toEqual([2, 1]);
  });

  test('a series and a lone model are one run', async () => {
    expect(await runsOf(heap('run/epoch_1.pt', 'run/epoch_2.pt', 'base/model.pt'))).toEqual({
      run: ['base', 'epoch_1', 'epoch_2'],
    });
  });
});

describe('files that belong together', () => {
  const namesOf = async (files: Files) =>
    (await catalogOf(files)).checkpoints.map(({ tensors }) => tensors.map(({ name }) => name));

  test('a Trainer’s folder has its loss curve, its settings and roles for its tensors', async () => {
    const { checkpoints, errors, skipped, runs } = await catalogOf(
      await filesOf('run-trainer-gpt2'),
    );
    const second = checkpoints[1];
    expect([second.id, second.step, second.files.length]).toEqual(['checkpoint-10', 10, 8]);
    const { steps, values } = runs[0].series!.find(({ kind }) => kind === 'loss')!;
    expect(values[steps.indexOf(10)]).toBe(second.loss);
    expect([...second.details.keys()]).toEqual(
      expect.arrayContaining(['config.json', 'trainer_state.json', 'scheduler', 'training_args']),
    );
    const roles = Object.fromEntries(second.tensors.map(({ name, role }) => [name, role]));
    expect(roles).toMatchObject({
      'lm_head.weight': 'weight',
      'optimizer/state/0/exp_avg': 'optimizer',
      'rng_state/cpu': 'state',
    });
    const ids = checkpoints.flatMap(({ tensors }) => tensors.map(({ id }) => id));
    expect(new Set(ids).size).toBe(ids.length);
    expect([errors, skipped]).toEqual([[], []]);
  });

  test('an optimizer joins the weights of its own number', async () => {
    expect(
      await namesOf(heap('model_1.pt', 'optimizer_1.pt', 'model_2.pt', 'optimizer_2.pt')),
    ).toEqual([
      ['w', 'optimizer/w'],
      ['w', 'optimizer/w'],
    ]);
  });

  test('an average joins the weights of its own step, unless the two are a pair to compare', async () => {
    const both = ['w', 'ema/w'];
    expect(await namesOf(heap('step_1.pt', 'step_1_ema.pt', 'step_2.pt', 'step_2_ema.pt'))).toEqual(
      [both, both],
    );
    expect(await namesOf(heap('model.pt', 'model_ema.pt'))).toEqual([['w'], ['w']]);
  });

  test('a step’s folder is one checkpoint, with its subfolders', async () => {
    expect(
      await namesOf(heap('step_5/actor.pt', 'step_5/critic.pt', 'step_5/unet/model.pt')),
    ).toEqual([['actor/w', 'critic/w', 'unet/model/w']]);
    expect(await namesOf(heap('step_5/epoch_1.pt', 'step_5/epoch_2.pt'))).toEqual([['w'], ['w']]);
  });

  test('a distributed checkpoint is the root of its step’s folder', async () => {
    const [names, another] = await namesOf({
      ...(await filesOf('dcp-two-ranks')),
      ...heap('step_60/ema.pt'),
    });
    expect([names, another]).toEqual([
      expect.arrayContaining(['model.fc1.weight', 'ema/w']),
      undefined,
    ]);
  });

  test('numbered shards join without an index, and a gap is noticed', async () => {
    const { checkpoints } = await catalogOf({
      'm-00001-of-00003.safetensors': weights('b'),
      'm-00003-of-00003.safetensors': weights('a'),
    });
    expect(checkpoints).toMatchObject([
      {
        id: 'm',
        tensors: [{ name: 'a' }, { name: 'b' }],
        problems: [{ kind: 'missing-shard', message: expect.stringContaining('m-00002-of-00003') }],
      },
    ]);
  });

  test('an index reaches only files that are open, by their whole path', async () => {
    const index = JSON.stringify({ weight_map: { a: 'a.bin', b: '../../b.bin', c: '/b.bin' } });
    const { checkpoints } = await catalogOf({
      'm/model.bin.index.json': index,
      'm/a.bin': saved('a'),
      'b.bin': saved('b'),
    });
    const model = checkpoints.find(({ id }) => id === 'm');
    expect(model?.tensors.map(({ values }) => values.kind)).toEqual([
      'dense',
      'unreadable',
      'unreadable',
    ]);
  });

  test('the index of a format that was not downloaded is passed over', async () => {
    const index = JSON.stringify({ weight_map: { w: 'pytorch_model-00001-of-00002.bin' } });
    const catalog = await catalogOf({
      'pytorch_model.bin.index.json': index,
      'model.safetensors': weights(),
    });
    expect(catalog.checkpoints.map(({ problems }) => problems)).toEqual([[]]);
    expect(catalog.skipped.map(({ file }) => file)).toEqual(['pytorch_model.bin.index.json']);
  });

  test('the ranks of a step are one checkpoint', async () => {
    const record = JSON.parse(
      fixture('rust-training-checkpoint', 'checkpoint_step_100_rank_0.json').toString(),
    );
    const rank = (rank: number) =>
      JSON.stringify({
        ...record,
        distributed_meta: { ...record.distributed_meta, rank, world_size: 3 },
      });
    const { checkpoints } = await catalogOf({
      'step_100_rank_0.json': rank(0),
      'step_100_rank_2.json': rank(2),
    });
    expect(checkpoints).toMatchObject([
      {
        id: 'step_100',
        writers: { ranks: [{ present: true }, { present: false }, { present: true }] },
        problems: [{ message: expect.stringContaining('rank 1 is missing') }],
      },
    ]);
    expect(checkpoints[0].tensors.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['model_state/fc.bias', 'rank_2/model_state/fc.bias']),
    );
  });

  test('each piece of a distributed tensor knows its rank', async () => {
    const [{ tensors, writers }] = (await catalogOf(await filesOf('dcp-fsdp'))).checkpoints;
    expect(tensors.find(({ name }) => name === 'columns')?.values).toMatchObject({
      pieces: [0, 1, 2].map((rank) => ({ rank, start: [0, 3 * rank] })),
    });
    expect(writers).toMatchObject({
      ranks: [{ rank: 0, present: true, files: ['saved/__0_0.distcp'] }, {}, {}],
    });
  });
});

describe('what does not open', () => {
  test('clutter is listed as such, and a broken config is no error', async () => {
    const files = {
      ...(await filesOf('odd-folder-with-clutter')),
      'tiny-speller/adapter_config.json': '{"a": [1,',
      'tiny-speller/empty.log': '',
    };
    const { errors, skipped } = await catalogOf(files);
    expect(errors).toEqual([]);
    expect(
      Object.fromEntries(skipped.map(({ file, reason }) => [file.split('/')[1], reason])),
    ).toMatchObject({
      'README.md': 'Documentation',
      'tokenizer.json': 'A tokenizer',
      '._model.safetensors': 'Left by the operating system',
      'empty.log': 'An empty file',
    });
  });

  test('clutter alone is refused', async () => {
    expect((await catalogOf({ 'cat.png': '\x89PNG' })).errors).toMatchObject([{ file: 'cat.png' }]);
  });

  test.each([
    [
      'Orbax',
      {
        'o/7/_CHECKPOINT_METADATA': '{"commit_timestamp_nsecs": null}',
        'o/7/default/_METADATA': '{"b": [1, 2]}',
        'o/7/default/d/0f': '\x0c\0',
      },
      'o/7',
    ],
    [
      'ZeRO',
      heap(...[0, 1].map((rank) => `z/bf16_zero_pp_rank_${rank}_mp_rank_00_optim_states.pt`)),
      'z',
    ],
    ['.metadata', heap('d/__0_0.distcp', 'd/__1_0.distcp'), 'd/__0_0.distcp'],
  ])('%s is named once, beside a good file too', async (word, files, file) => {
    const { errors, skipped, checkpoints } = await catalogOf({ ...files, 'good.pt': saved() });
    expect(errors).toMatchObject([{ file, message: expect.stringContaining(word) }]);
    expect([skipped.length, checkpoints.length]).toEqual([0, 1]);
  });

  test('a folder whose weights were symbolic links says so', async () => {
    const links = expect.stringContaining('symbolic links');
    const sharded = without(await filesOf('safetensors-sharded'), /safetensors$/);
    expect((await catalogOf(sharded)).checkpoints[0].problems[0].message).toEqual(links);
    expect((await catalogOf(without(sharded, /index/))).errors).toMatchObject([{ message: links }]);
    const trainer = without(await filesOf('run-trainer-gpt2'), /checkpoint-(?!5\/|10\/)|10\/model/);
    expect((await catalogOf(trainer)).checkpoints.map(({ problems }) => problems)).toMatchObject([
      [],
      [{ message: links }],
    ]);
  });

  test('a large data set beside a checkpoint is not read', async () => {
    const lines = '{"text": "a line"}\n'.repeat(2 ** 20);
    const { skipped } = await catalogOf({ 'train.jsonl': lines, 'model.pt': saved() });
    expect(skipped).toMatchObject([{ reason: expect.stringContaining('not searched') }]);
  });
});
