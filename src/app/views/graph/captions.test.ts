import { expect, test } from 'vitest';
import { plainNode } from '../../../../test/support/graphs';
import { subtitleOf } from './captions';
import { Status } from './status';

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
