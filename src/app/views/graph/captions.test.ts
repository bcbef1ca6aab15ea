import { expect, test } from 'vitest';
import { plainNode } from '../../../../test/support/graphs';
import { subtitleOf } from './captions';
import { Status } from './status';
import { colouringOf } from './colouring';

test('of several results, a box gives the shape of the one whose NaN it counts', () => {
  const graph = { nodes: [plainNode('split', { results: ['a', 'b'] })], edges: [] };
  const tensors = [
    { id: 'a', name: 'a', shape: [4], values: { kind: 'dense' } },
    { id: 'b', name: 'b', shape: [16, 4], values: { kind: 'dense' } },
  ];
  const statistics = new Map([
    ['a', { nan: 0, posInf: 0, negInf: 0 }],
    ['b', { nan: 64, posInf: 0, negInf: 0 }],
  ]);
  const tree = { root: 1, nodeCount: 1, group() {}, gather() {} };
  const status = new Status({ graph, tensors }, { statistics, failures: new Map() }, tree);
  expect(subtitleOf({ flat: graph, tree }, status, 0)).toBe('16×4 · 64 NaN');
});

test("a mask's lowest float does not flatten the colours of magnitude", () => {
  const graph = {
    nodes: ['mask', 'x'].map((name) => plainNode('op', { results: [name] })),
    edges: [],
  };
  const tensors = ['mask', 'x'].map((name) => ({
    id: name,
    name,
    dtype: 'f32',
    shape: [4],
    values: { kind: 'dense' },
  }));
  const finite = { nan: 0, posInf: 0, negInf: 0 };
  const statistics = new Map([
    ['mask', { ...finite, min: -3.4e38, max: 2 }],
    ['x', { ...finite, min: -7, max: 1 }],
  ]);
  const tree = { root: 2, nodeCount: 2, group() {}, gather: (amounts) => amounts };
  const status = new Status({ graph, tensors }, { statistics, failures: new Map() }, tree);
  expect(colouringOf('magnitude', { flat: graph, tree }, status).ramp.high).toBe('|x| ≤ 7');
});
