import { describe, expect, test } from 'vitest';
import { plainNode } from '../../../test/support/graphs';
import { scanCase } from '../../../test/support/session';
import { checkpointsOf, EMPTY_CATALOG } from '../../model/checkpoint';
import { nodeLabel } from '../../model/graph';
import { tracksOf } from '../../compare/tracks';
import { diagnose } from '../../diagnose/diagnose';
import { computationOf } from '../../diagnose/wording/computation';
import { NO_MEASUREMENTS } from '../../model/measurements';
import { healthOf } from './health';
import { resumeOf } from './resume';
import { nanReach } from './trace';

const FINITE = {
  nan: 0,
  posInf: 0,
  negInf: 0,
  zeros: 0,
  min: -1,
  max: 1,
  mean: 0,
  std: 1,
  l2: 1,
  head: [],
};
const STATES = { c: 'completed', r: 'running', f: 'failed', '-': 'remaining' };

/** Each row is an operation, the rows that it reads, and its result: counts, 'unmeasured' or null. */
function made(rows, states = 'c'.repeat(rows.length), more = {}) {
  const kinds = ['input', 'output', 'weight', 'merge', 'branch'];
  const nodes = rows.map(([op, , result = {}], node) =>
    plainNode(op, {
      kind: kinds.includes(op) ? op : 'operator',
      results: result ? [`t${node}`] : [],
    }),
  );
  const edges = rows.flatMap(([, inputs], to) => inputs.map((from) => ({ from, to })));
  const tensors = nodes.flatMap(({ results }) =>
    results.map((name) => ({
      id: name,
      name,
      dtype: 'f32',
      shape: [4, 4],
      role: 'result',
      values: { kind: 'dense' },
    })),
  );
  const statistics = new Map(
    rows.flatMap(([, , result = {}], node) =>
      result && result !== 'unmeasured' ? [[`t${node}`, { ...FINITE, ...result }]] : [],
    ),
  );
  const execution = {
    states: states.split('').map((letter) => STATES[letter]),
    contradicted: [],
    strangers: [],
    ...more,
  };
  return [
    {
      id: 'c',
      label: 'c',
      files: [],
      step: null,
      loss: null,
      details: new Map(),
      problems: [],
      graph: { nodes, edges },
      tensors,
      execution,
    },
    { ...NO_MEASUREMENTS, statistics },
  ];
}

function graphFindings(checkpoint, measurements) {
  const run = { name: 'run', checkpoints: [checkpoint] };
  const catalog = { ...EMPTY_CATALOG, runs: [run] };
  const tracks = new Map([[run, tracksOf(run, [])]]);
  const { findings } = diagnose({ catalog, tracks, measurements, complete: true });
  return findings.filter(({ node }) => node !== undefined).sort((a, b) => a.node - b.node);
}

const found = (...input) =>
  graphFindings(...made(...input)).map(({ kind, severity, node }) => `${kind} ${severity} ${node}`);
const linesOf = (checkpoint, measurements) =>
  computationOf(checkpoint, measurements).lines.map((line) =>
    line.map(({ text }) => text).join(''),
  );

describe('origins', () => {
  test('a NaN has one origin, and an input is none', () => {
    expect(
      found([
        ['input', []],
        ['sqrt', [0], { nan: 1 }],
        ['relu', [1], { nan: 1 }],
      ]),
    ).toEqual(['non-finite-origin error 1']);
    expect(
      found([
        ['input', [], { nan: 1 }],
        ['relu', [0], { nan: 1 }],
      ]),
    ).toEqual([]);
  });

  test('none is named before its inputs are measured', () => {
    expect(
      found([
        ['input', []],
        ['sqrt', [0], 'unmeasured'],
        ['relu', [1], { nan: 1 }],
      ]),
    ).toEqual([]);
  });

  test('after a result that is not stored, a NaN is only first seen', () => {
    const [finding] = graphFindings(
      ...made([
        ['input', []],
        ['sqrt', [0], null],
        ['relu', [1], { nan: 1 }],
      ]),
    );
    expect(finding.message).toContain('first seen at relu');
  });

  test('a mask is a note, and a fully masked row an error', () => {
    const rows = [
      ['input', []],
      ['triu', [], { negInf: 6 }],
      ['add', [0, 1], { negInf: 6 }],
      ['softmax', [2], { nan: 8 }],
    ];
    expect(found(rows)).toEqual(['non-finite-origin note 1', 'nan-origin error 3']);
    expect([...healthOf(...made(rows)).masks]).toEqual(['t1', 't2']);
    expect(linesOf(...made(rows))).toEqual([
      'NaN begins at softmax (node 3), where 2 rows are fully masked.',
    ]);
  });

  test('the logarithm of zeros and ones is no mask', () => {
    expect(
      found([
        ['input', []],
        ['log', [0], { negInf: 3, min: 0, max: 0 }],
      ]),
    ).toEqual(['non-finite-origin error 1']);
  });
});

describe('values that die out', () => {
  const NAN = { nan: 1 };
  const cleaned = [
    ['input', []],
    ['div', [0], NAN],
    ['mul', [1], NAN],
    ['nan_to_num', [2]],
  ];

  test('are notes, and the verdict says where they stop', () => {
    expect(found(cleaned)).toEqual(['non-finite-origin note 1']);
    expect(linesOf(...made(cleaned))).toEqual([
      'The computation finished: 4 nodes done.',
      'NaN begins at div (node 1), and stops at nan_to_num (node 3).',
    ]);
  });

  test('are not blamed for a later NaN, an infinity or a failure', () => {
    const rows = [...cleaned, ['log', [3], NAN]];
    expect(found(rows)).toEqual(['non-finite-origin note 1', 'non-finite-origin error 4']);
    expect(linesOf(...made(rows))).toEqual(['NaN begins at log (node 4).']);
    expect(linesOf(...made([...cleaned, ['exp', [3], { posInf: 1 }]]))[0]).toMatch(/Inf .* exp/);
    expect(linesOf(...made([...cleaned, ['mm', [3], null]], 'ccccf'))[0]).toMatch(/failed at mm/);
  });

  test.each([
    ['an output', ['output', [2], null], 'c'],
    ['the loss', ['backward', [2]], 'c'],
    ['a gradient', ['grad', [2], NAN], 'c'],
    ['a failed node', ['mm', [2], null], 'f'],
    ['a node that absorbs them by accident', ['rsqrt', [2]], 'c'],
    ['the frontier', ['mm', [2], null], '-'],
    ['a result that is not stored', ['mm', [2], null], 'c'],
  ])('are errors if they also reach %s', (_, row, state) => {
    expect(found([...cleaned, row], `cccc${state}`)[0]).toBe('non-finite-origin error 1');
  });

  test('an infinity may die out anywhere but in a normalisation, which it turns to zeros', () => {
    const overflow = [
      ['input', []],
      ['exp', [0], { posInf: 1 }],
    ];
    expect(found([...overflow, ['reciprocal', [1]]])).toEqual(['non-finite-origin note 1']);
    expect(found([...overflow, ['rsqrt', [1]]])).toEqual(['non-finite-origin error 1']);
  });

  test('a test for NaN cleans nothing', () => {
    expect(found(cleaned.with(3, ['isnan', [2]]))).toEqual(['non-finite-origin error 1']);
  });

  test('a NaN that reaches an output is blamed before one that nothing reads', () => {
    const rows = [...cleaned.slice(0, 2), ['log', [0], NAN], ['output', [2], null]];
    expect(linesOf(...made(rows))).toEqual(['NaN begins at log (node 2).']);
  });
});

describe('states', () => {
  const chain = [
    ['input', []],
    ['a', [0], null],
    ['b', [1]],
  ];

  test('completed before a dependency is inconsistent, unless states are only inferred', () => {
    expect(found(chain, 'c-c')).toEqual(['inconsistent-state warning 2']);
    expect(found(chain, 'c-c', { inferred: true })).toEqual([]);
  });

  test('a loop in mid turn, an untaken branch and an unlisted input are consistent', () => {
    expect(
      found(
        [
          ['input', []],
          ['a', [0, 2]],
          ['b', [1], null],
        ],
        'ccr',
      ),
    ).toEqual([]);
    expect(
      found(
        [
          ['input', []],
          ['a', [0]],
          ['b', [0], null],
          ['merge', [1, 2]],
        ],
        'cc-c',
      ),
    ).toEqual([]);
    expect(
      found(
        [
          ['input', []],
          ['a', [0]],
        ],
        '-c',
      ),
    ).toEqual([]);
  });
});

describe('resuming', () => {
  test('a missing result is made again from what is stored', () => {
    const resume = resumeOf(
      ...made(
        [
          ['input', []],
          ['a', [0]],
          ['b', [1], null],
          ['c', [2], null],
        ],
        'ccc-',
      ),
    );
    expect(resume).toEqual({
      status: 'resumable',
      openEnded: false,
      misfit: null,
      start: 1,
      ready: [3],
      needed: [{ node: 1, tensor: 't1' }],
      missing: [{ node: 2, tensor: null }],
      nonFinite: [],
      rerun: [2],
      blockers: [],
      unneededBytes: 64,
    });
  });

  test('it resumes from no node that has not run', () => {
    const rows = [
      ['input', []],
      ['a', [0], null],
      ['b', [1], { nan: 1 }],
      ['c', [2], null],
    ];
    const [checkpoint, measurements] = made(rows, 'c-c-', { inferred: true });
    expect(resumeOf(checkpoint, measurements)).toMatchObject({ start: 0, rerun: [2] });
    expect(linesOf(checkpoint, measurements).at(-1)).toMatch(
      /^Resuming from input|^Resuming from node 0/,
    );
  });

  test('a finite result that came from a spoilt one is made again too', () => {
    const rows = [
      ['input', []],
      ['sqrt', [0], { nan: 1 }],
      ['isnan', [1]],
      ['where', [1, 2], null],
    ];
    expect(resumeOf(...made(rows, 'ccc-'))).toMatchObject({ rerun: [1, 2], needed: [{ node: 0 }] });
  });

  test('a spoilt input blocks it, and a weight that is not stored does not', () => {
    const spoilt = resumeOf(
      ...made(
        [
          ['input', [], { nan: 1 }],
          ['a', [0], null],
        ],
        'c-',
      ),
    );
    expect(spoilt).toMatchObject({ status: 'blocked', blockers: [{ node: 0, tensor: 't0' }] });
    expect(
      resumeOf(
        ...made(
          [
            ['weight', [], null],
            ['a', [0], null],
          ],
          'c-',
        ),
      ).status,
    ).toBe('resumable');
  });
});

test("a number is a layer's name only in a recording", () => {
  const nodes = [true, false].map((recorded) => plainNode('linear', { name: '0', recorded }));
  expect([0, 1].map((node) => nodeLabel({ nodes, edges: [] }, node))).toEqual([
    'linear (layer 0)',
    'linear (node 1)',
  ]);
});

test('a real crash is told from its origin to what must run again', async () => {
  const { catalog, measurements } = await scanCase('rust-exec-non-finite');
  const [checkpoint] = checkpointsOf(catalog);
  expect(linesOf(checkpoint, measurements)).toEqual([
    'NaN begins at mul (node 7), from the −Inf of log (node 5). The computation stopped 2 nodes later.',
    'Resuming from relu (node 4) would run 3 nodes again on the values that gave the NaN: mend the cause first, and run from the node that you change.',
  ]);
  expect(resumeOf(checkpoint, measurements)).toMatchObject({ ready: [9], rerun: [5, 7, 8] });
  expect(nanReach(checkpoint, healthOf(checkpoint, measurements), 7)).toEqual([7, 8, 9]);
});
