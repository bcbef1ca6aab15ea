// @vitest-environment jsdom
import { expect, test } from 'vitest';
import { plainNode } from '../../../test/support/graphs';
import { EMPTY_CATALOG } from '../../model/checkpoint';
import { useViewState } from '../state/params';
import { useSnapshot } from '../state/session';
import { search } from './search';

test('a node inside a subgraph is found, and selected in the graph', () => {
  const body = { nodes: [plainNode('LSTM', { name: 'rnn' })], edges: [] };
  const graph = {
    nodes: [plainNode('If', { subgraphs: [{ name: 'then', graph: body }] })],
    edges: [],
  };
  const checkpoint = {
    id: 'a',
    label: 'a',
    step: null,
    loss: null,
    tensors: [],
    details: new Map(),
    graph,
  };
  useSnapshot.setState({
    catalog: { ...EMPTY_CATALOG, runs: [{ name: 'a', checkpoints: [checkpoint] }] },
  });
  const [hit] = search('lstm').hits;
  expect(hit).toMatchObject({ title: 'rnn', detail: 'node of a subgraph · LSTM' });
  hit.run();
  expect(Object.fromEntries(useViewState.getState().texts)).toEqual({ tab: 'graph', part: '1' });
});
