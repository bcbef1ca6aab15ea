import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { unpack } from 'msgpackr';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { COMMAND, inputOf, ROOT } from '../support/fixtures';
import { hasModules, python } from './python';

const EXAMPLE = join(ROOT, 'public/examples/recording/crash.msgpack');

/** A recording as `ckptscope report` sees it, with its nodes named by the file's own paths. */
function read(path) {
  const { stdout } = spawnSync(process.execPath, [COMMAND, 'report', path], {
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  const report = JSON.parse(stdout);
  expect(report.errors).toEqual([]);
  const [checkpoint] = report.checkpoints;
  const file = unpack(readFileSync(path));
  const { nodes } = file.recording;
  const stored = { ...file.inputs, ...file.intermediate_results };
  const node = (name) => nodes.find((each) => each.path === name);
  const pathsOf = (ids) => ids.map((id) => nodes[Number(/\d+/.exec(id))].path);
  return {
    ...checkpoint,
    file,
    node,
    text: () =>
      spawnSync(process.execPath, [COMMAND, 'report', '--text', path], { encoding: 'utf8' }).stdout,
    severity: report.verdict.severity,
    paths: nodes.map((each) => each.path),
    remaining: pathsOf(file.remaining_nodes).filter((name) => name !== 'output'),
    faults: report.findings
      .filter((finding) => finding.severity !== 'note' && finding.node !== null)
      .map((finding) => `${finding.kind} ${nodes[finding.node]?.path}`),
    problems: report.findings.filter((finding) => finding.severity !== 'note'),
    message: (kind) => report.findings.find((finding) => finding.kind === kind)?.message,
    tensor: (name) =>
      checkpoint.tensors.find((each) => each.name.endsWith(`/${node(name).results[0].key}`)),
    inputsOf: (name) =>
      file.graph.edges.filter(([, to]) => nodes[to].path === name).map(([at]) => nodes[at].path),
    isStored: (name) => node(name).results[0].key in stored,
    storedBytes: Object.values(stored).reduce((sum, { data }) => sum + data.length, 0),
  };
}

function expectExample(path) {
  const example = read(path);
  expect(example.faults.toSorted()).toEqual([
    'failed-node blocks.5.attn.out.raise',
    'nan-origin blocks.5.attn.softmax',
  ]);
  // Five padded rows of 32, in four heads.
  expect(example.tensor('blocks.5.attn.softmax').nan).toBe(5 * 32 * 4);
  expect(example.remaining.at(-1)).toBe('head');
  expect(readFileSync(path).length).toBeLessThan(600_000);
}

describe('stored recordings', () => {
  test('the example shows a NaN, a failure and what remained', () => expectExample(EXAMPLE));

  test.each([
    ['recording-inf-dies-out', 'pass', 'note', []],
    ['recording-masked-loss', 'policy', 'error', ['non-finite-origin masked_fill']],
    ['recording-scaler-healthy', 'loop', 'note', []],
    ['recording-scaler-then-log', 'loop', 'error', ['non-finite-origin log']],
  ])(
    '%s, from the first release, is judged by what reached the loss',
    (name, file, severity, faults) => {
      expect(read(join(inputOf(name), `${file}.msgpack`))).toMatchObject({ severity, faults });
    },
  );

  test('version 1 opens', () => {
    const old = read(join(inputOf('recording-v1'), 'crash.msgpack'));
    expect(old.file.recording.version).toBe(1);
    expect(old.step).toBe(40);
    expect(old.faults.toSorted()).toEqual([
      'failed-node call_2.blocks.1.mlp.2',
      'nan-origin call_2.blocks.1.attn.softmax',
    ]);
    expect(old.isStored('embed')).toBe(false);
    expect(old.tensor('embed')).toMatchObject({ shape: [1, 6, 8], nan: 0, l2: expect.any(Number) });
  });
});

describe.runIf(hasModules('the tests of the PyTorch recorder', 'torch', 'msgpack'))(
  'the recorder',
  () => {
    let folder;
    let outcomes;
    let logged;
    let context;
    function recorded(name) {
      context.skip(!(name in outcomes), 'This release of PyTorch cannot run the scenario.');
      return read(join(folder, `${name}.msgpack`));
    }

    beforeEach((current) => void (context = current));
    beforeAll(() => {
      folder = mkdtempSync(join(tmpdir(), 'ckptscope-recorder-'));
      const { status, stdout, stderr } = python('python/tests/scenarios.py', folder);
      if (status !== 0) throw new Error(stderr);
      outcomes = JSON.parse(stdout);
      logged = stderr;
    }, 600_000);
    afterAll(() => rmSync(folder, { recursive: true }));

    test('changes no result, gradient, buffer, generator or exception', () => {
      const changed = Object.entries(outcomes).filter(([, each]) => each.differences.length > 0);
      expect(changed).toEqual([]);
      expect(logged).not.toContain('stopped recording');
    });

    test('lets exceptions through, and raises none', () => {
      const raised = Object.entries(outcomes).flatMap(([name, each]) =>
        each.raised ? [[name, each.raised.split(':')[0]]] : [],
      );
      expect(Object.fromEntries(raised)).toEqual({
        cnn_shape_error: 'RuntimeError',
        transformer_shape_error: 'RuntimeError',
        transformer_view_error: 'RuntimeError',
        untraced: 'RuntimeError',
        earlier_pass: 'RuntimeError',
        control_flow: 'RuntimeError',
        unwritable: 'RuntimeError',
        own_check: 'AssertionError',
        backward_error: 'ValueError',
        interrupted: 'KeyboardInterrupt',
      });
    });

    test('says so when it cannot write, and leaves no partial file', () => {
      expect(logged).toMatch(/could not write .*unwritable\.msgpack/);
      expect(readdirSync(folder).filter((name) => !name.endsWith('.msgpack'))).toEqual([]);
    });

    test.each([
      ['cnn_healthy', 'backward.stem.0.weight.grad'],
      ['transformer_healthy', 'backward.embed.weight.grad'],
      ['stock_encoder', 'layers.1.self_attn.scaled_dot_product_attention'],
      ['fused_encoder', 'layers.1.transformer_encoder_layer_fwd'],
      ['lowest_masks', 'softmax'],
      ['checkpointed', 'backward.second.0.weight.grad'],
      ['recurrent', 'backward.lstm.weight_hh_l0.grad'],
      ['gradient_penalty', 'backward.input.grad'],
      ['compiled', 'stem.0'],
      ['scripted', '0'],
      ['conditional', 'cond'],
      ['uninitialised', 'new'],
      ['root_of_relu', 'backward.sqrt_backward'],
      ['scaler_healthy', 'amp_update_scale_'],
      ['infinite_scalar', 'where'],
      ['lazy', '1.batch_norm'],
      ['caught', 'matmul'],
    ])('finds nothing wrong in %s, and has %s', (name, path) => {
      const { problems, graph, paths } = recorded(name);
      expect(problems).toEqual([]);
      expect(graph.completed).toBe(graph.nodes);
      expect(paths).toContain(path);
    });

    test('names nodes by module, and leaves rearrangements out', () => {
      const { paths, node, inputsOf } = recorded('transformer_healthy');
      const names =
        'q.weight q k.weight k v.weight v matmul div add softmax matmul_1 out.weight out';
      expect(paths.filter((path) => path.startsWith('blocks.0.attn.'))).toEqual(
        names.split(' ').map((name) => `blocks.0.attn.${name}`),
      );
      expect(inputsOf('blocks.0.attn.matmul')).toEqual(['blocks.0.attn.q', 'blocks.0.attn.k']);
      expect(node('blocks.0.attn.softmax')).toMatchObject({
        scope: ['blocks', '0', 'attn'],
        attributes: { dim: '-1', source: expect.stringMatching(/^models\.py:\d+$/) },
      });
    });

    test('keeps the step, the loss, and a result that was later changed in place', () => {
      const { step, loss, tensor } = recorded('cnn_healthy');
      expect(step).toBe(7);
      expect(loss).toBe(tensor('cross_entropy').head[0]);
      expect(tensor('stem.1.batch_norm').min).toBeLessThan(0);
      expect(tensor('stem.2').min).toBe(0);
      expect(recorded('transformer_healthy').step).toBeNull();
    });

    test.each([
      ['cnn_nan', 'non-finite-origin stem.1'],
      ['transformer_nan', 'nan-origin blocks.1.attn.softmax'],
      ['cnn_nan_gradient', 'non-finite-origin backward.sqrt_backward'],
      ['transformer_nan_gradient', 'non-finite-origin backward.sqrt_backward'],
      ['saturated_softmax', 'non-finite-origin log'],
      ['in_place', 'non-finite-origin log_'],
      ['masked_loss', 'non-finite-origin masked_fill'],
      ['masked_choice', 'non-finite-origin masked_fill'],
      ['scaler_then_log', 'non-finite-origin log'],
      ['hook_on_result', 'non-finite-origin backward.1.hook'],
      ['hook_on_module', 'non-finite-origin backward.1.hook'],
      ['hook_on_weight', 'non-finite-origin backward.0.weight.hook'],
      ['hook_after_sum', 'non-finite-origin backward.0.weight.hook'],
    ])('finds the one origin in %s', (name, fault) => {
      expect(recorded(name).faults).toEqual([fault]);
    });

    test('does not blame labels whose NaN is masked out', () => {
      expect(recorded('masked_labels_nan').text()).toContain('\nNaN begins at log.');
      const { problems, text } = recorded('masked_labels_healthy');
      expect(problems).toEqual([]);
      expect(text()).toContain('NaN comes in with the input tensor, and stops at getitem_1.');
    });

    test('blames a NaN that follows a cleaned one, and keeps it in a small budget', () => {
      const { faults, isStored } = recorded('second_nan');
      expect(faults).toEqual(['non-finite-origin log']);
      expect(['sub_7', 'log'].every(isStored)).toBe(true);
    });

    test('keeps the loss as it was before a GradScaler', () => {
      const { loss, tensor } = recorded('scaled_loss');
      expect(loss).toBe(tensor('mean').head[0]);
    });

    test("puts an optimizer's steps, and not its closure's, under it and the parameter", () => {
      const { faults, paths } = recorded('adam_single');
      expect(faults).toEqual(['non-finite-origin optimizer.0.weight.addcdiv_']);
      expect(paths).toContain('sum');
      expect(recorded('adam_foreach').text()).toContain(
        'NaN begins at optimizer.foreach_addcdiv_, in 0.weight.',
      );
    });

    test('says so where what remained is unknown', () => {
      const { resume, text } = recorded('interrupted');
      expect(resume).toMatchObject({ status: 'unknown', openEnded: true, unneededBytes: 0 });
      expect(text()).toContain('What remained to run is not known');
      expect(recorded('backward_error').resume).toMatchObject({
        status: 'resumable',
        openEnded: false,
      });
    });

    test('a pass that failed on a shape cannot resume', () => {
      for (const name of ['cnn_shape_error', 'transformer_shape_error', 'transformer_view_error'])
        expect(recorded(name).resume).toMatchObject({
          status: 'blocked',
          misfit: expect.any(Number),
        });
    });

    test.each([
      ['cnn_shape_error', 'It cannot resume'],
      ['scaler_healthy', 'A GradScaler skips such steps'],
      ['masked_loss', 'meant as a mask, and reaches the loss'],
    ])('says of %s: %s', (name, words) => {
      expect(recorded(name).text()).toContain(words);
    });

    test('blames a NaN gradient that makes a GradScaler skip every step', () => {
      expect(recorded('scaler_never_steps').faults[0]).toBe(
        'non-finite-origin backward.sqrt_backward',
      );
    });

    test('says of unwritten memory what it is', () => {
      const { tensor } = recorded('uninitialised');
      for (const name of ['new', 'new_empty', 'setitem'])
        expect(tensor(name).unreadable).toContain('not yet been written');
      expect(tensor('setitem_1').nan).toBe(0);
      expect(recorded('uninitialised').text()).not.toContain('could not be checked');
    });

    test('follows a NaN through a view and into the gradients', () => {
      expect(recorded('in_place').inputsOf('updated')).toEqual(['neg', 'log_']);
      expect(recorded('cnn_nan_gradient').tensor('backward.head.weight.grad').nan).toBe(5 * 64);
    });

    test('finds a gradient that overflows under autocast', () => {
      expect(recorded('autocast_overflow').faults).toContain(
        'non-finite-origin backward.float_backward',
      );
    });

    test('a small budget keeps the earliest NaN and all that its node read', () => {
      const cnn = recorded('cnn_nan_weight');
      expect(['conv', ...cnn.inputsOf('conv')].filter(cnn.isStored)).toEqual([
        'conv',
        'stem.2',
        'conv.weight',
        'conv.bias',
      ]);
      expect(cnn.tensor('conv.weight').nan).toBe(1);
      expect(cnn.storedBytes).toBeLessThanOrEqual(5000);

      const transformer = recorded('transformer_nan');
      expect(['blocks.1.attn.add', 'blocks.1.attn.softmax'].every(transformer.isStored)).toBe(true);
      expect(transformer.storedBytes).toBe(2048);
      expect(transformer.tensor('head').nan).toBeGreaterThan(0);
    });

    test.each(['kinds', 'large'])('measures %s as the report does from the values', (name) => {
      const stored = recorded(`${name}_stored`);
      const measured = recorded(`${name}_measured`);
      expect(stored.paths.filter((path) => path !== 'output').every(stored.isStored)).toBe(true);
      expect(measured.storedBytes).toBe(0);
      expect(measured.tensors).toHaveLength(stored.tensors.length);
      for (const [index, expected] of stored.tensors.entries()) {
        const { min, max, mean, std, l2, head, ...exact } = expected;
        const near = (value) =>
          typeof value === 'number'
            ? expect.toSatisfy((found) => Math.abs(found - value) <= 1e-6 * Math.abs(value))
            : value;
        expect(measured.tensors[index]).toMatchObject({
          ...exact,
          min: near(min),
          max: near(max),
          mean: near(mean),
          std: near(std),
          l2: near(l2),
          head: head.map(near),
        });
      }
    });

    test.each([
      ['cnn_shape_error', 'conv', 'to have 5 channels', ['add_', 'pool', 'drop', 'head']],
      ['earlier_pass', 'stem.0', 'to have 3 channels', expect.arrayContaining(['conv', 'head'])],
      ['control_flow', 'high', 'cannot be multiplied', ['tanh']],
      ['own_check', 'raise', 'not finite', ['second', 'log_1', 'isfinite_1', 'all_1', 'exp']],
      ['untraced', 'blocks.1.attn.view', 'is invalid for input', []],
      ['interrupted', 'raise', 'KeyboardInterrupt', []],
      [
        'backward_error',
        'backward.BrittleBackward',
        'no way back',
        ['backward.first', 'backward.first.weight.grad', 'backward.first.bias.grad'],
      ],
    ])('tells what failed and what remained in %s', (name, failed, text, rest) => {
      const { faults, message, remaining, graph } = recorded(name);
      expect(faults).toContain(`failed-node ${failed}`);
      expect(message('failed-node')).toContain(text);
      expect(graph.failed).toBe(1);
      expect(remaining).toEqual(rest);
    });

    test.each([
      ['transformer_shape_error', 'blocks.1.mlp.2', 'blocks.1.add_1'],
      ['transformer_view_error', 'blocks.1.attn.view', 'blocks.1.attn.k'],
    ])('traces past %s to the whole graph of a healthy pass', (name, failed, next) => {
      const { faults, remaining, paths } = recorded(name);
      const healthy = recorded('transformer_healthy').paths;
      expect(faults).toEqual([`failed-node ${failed}`]);
      expect(remaining[0]).toBe(next);
      expect(paths.filter((path) => !path.endsWith('.view'))).toEqual(
        healthy.slice(0, healthy.indexOf('output') + 1),
      );
    });

    test('keeps the first NaN of a long loop in a bounded graph', () => {
      const { faults, graph } = recorded('long_loop');
      expect(faults).toHaveLength(1);
      expect(faults[0]).toMatch(/^non-finite-origin sqrt/);
      expect(graph.nodes).toBeLessThan(60);
    });

    test("writes no folder of this machine's into a recording", () => {
      const text = readFileSync(join(folder, 'stock_encoder.msgpack'), 'latin1');
      expect(text).toContain('scenarios.py:');
      expect(text).not.toMatch(/[/\\]\w+\.py:/);
    });

    test("the example's script still makes the example", () => {
      const path = join(folder, 'example.msgpack');
      expect(python('python/tests/example.py', path).status).toBe(0);
      expectExample(path);
    });
  },
);
