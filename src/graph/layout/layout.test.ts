import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  boxesOf,
  countCrossings,
  countOverlaps,
  draw,
  pointsOf,
  wiresOf,
} from '../../../test/support/drawing';
import { plainNode, transformerGraph } from '../../../test/support/graphs';
import type { Graph } from '../../model/graph';
import { fold } from './fold';
import { PORT } from './frames';
import { layOut } from './lay-out';
import { flatten } from './outline';
import { BACK, boxAt, isFrame, LOOP, overlaps, stubsAt, type Scene } from './scene';
import { LINE } from './sides';
import { Tree } from './tree';

const anyNode = fc
  .record({
    kind: fc.constantFrom(
      'operator',
      'operator',
      'operator',
      'input',
      'output',
      'weight',
      'constant',
    ),
    op: fc.constantFrom('add', 'relu', 'Reshape'),
    scope: fc.constantFrom([], ['a'], ['a'], ['a'], ['a', '0'], ['a', '1'], ['b']),
  })
  .map((node) => plainNode(node.op, node));

/** With cycles, parallel edges, self loops and loose nodes; mostly short edges, as in real graphs. */
const anyGraph = fc
  .tuple(
    fc.array(anyNode, { minLength: 1, maxLength: 120, size: 'max' }),
    fc.array(fc.tuple(fc.nat(), fc.oneof(fc.integer({ min: -1, max: 3 }), fc.nat(120))), {
      maxLength: 160,
      size: 'max',
    }),
  )
  .map(([nodes, pairs]): Graph => {
    const within = (index) => (index + nodes.length) % nodes.length;
    return {
      nodes,
      edges: pairs.map(([from, by]) => ({ from: within(from), to: within(from + by) })),
    };
  });

const forAnyDrawing = (check) =>
  fc.assert(
    fc.asyncProperty(anyGraph, fc.constantFrom(1, 2, 3), async (graph, every) =>
      check(await draw(graph, (item) => item % every === 0)),
    ),
    { seed: 7, numRuns: 80, endOnFailure: true },
  );

const shrunk = ({ x, y, width, height }) => ({
  x: x + 0.01,
  y: y + 0.01,
  width: width - 0.02,
  height: height - 0.02,
});
const graphOf = (count: number, pairs: number[][]): Graph => ({
  nodes: Array.from({ length: count }, () => plainNode('op')),
  edges: pairs.map(([from, to]) => ({ from, to })),
});
const middleOf = (scene: Scene, node: number) => {
  const { x, width } = boxAt(scene, scene.slots[node]);
  return x + width / 2;
};

describe('any graph, however folded', () => {
  test('has every node in a box, no boxes that overlap, and each inside its frame', () =>
    forAnyDrawing(({ scene, tree }) => {
      expect(Math.min(...scene.slots.subarray(0, tree.nodeCount))).toBeGreaterThan(0);
      expect(countOverlaps(boxesOf(scene))).toBe(0);
      for (let slot = 1; slot < scene.items.length; slot++) {
        const box = boxAt(scene, slot);
        const frame = boxAt(scene, scene.slots[tree.folding.parents[scene.items[slot]]]);
        const room = [
          box.x - frame.x,
          box.y - frame.y,
          frame.x + frame.width - box.x - box.width,
          frame.y + frame.height - box.y - box.height,
        ];
        expect(Math.min(...room)).toBeGreaterThan(0);
      }
    }));

  test('has no wire through a box', () =>
    forAnyDrawing(({ scene }) => {
      const boxes = boxesOf(scene).map(shrunk);
      const stretches = wiresOf(scene)
        .map(pointsOf)
        .flatMap((points) =>
          points.slice(1).map((b, at) => {
            const a = points[at];
            return { x: Math.min(a.x, b.x), y: a.y, width: Math.abs(a.x - b.x), height: b.y - a.y };
          }),
        );
      expect(stretches.filter((stretch) => boxes.some((box) => overlaps(stretch, box)))).toEqual(
        [],
      );
    }));

  test('shows each edge between two boxes as an unbroken line or as a stub', () =>
    forAnyDrawing(({ scene, flat, tree }) => {
      const wires = wiresOf(scene);
      const key = ({ x, y }) => `${Math.round(x * 8 + 0.3)} ${y}`;
      function reached(item) {
        const trail = new Set(wires.filter(({ upper }) => upper === item));
        for (const wire of trail) {
          if (wire.lower !== PORT && !isFrame(scene, scene.slots[wire.lower])) continue;
          const end = key(pointsOf(wire).at(-1));
          for (const next of wires) if (key(pointsOf(next)[0]) === end) trail.add(next);
        }
        return [...trail].map(({ lower }) => lower);
      }
      flat.edges.forEach(({ from, to }, edge) => {
        const [source, reader] = [from, to].map((node) => scene.items[scene.slots[node]]);
        if (source === reader) return;
        const stubs = [...stubsAt(scene, scene.slots[to])].map((stub) => flat.edges[stub].from);
        const isShown =
          tree.folding.styles[edge] === LINE
            ? reached(source).includes(reader) || reached(reader).includes(source)
            : stubs.includes(from);
        expect(isShown).toBe(true);
      });
    }));
});

test('parallel edges, a self loop and the edge that closes a cycle each get a wire of their own', async () => {
  const { scene } = await draw(
    graphOf(4, [
      [0, 1],
      [0, 1],
      [1, 2],
      [2, 1],
      [2, 2],
      [2, 3],
    ]),
  );
  const wires = wiresOf(scene);
  expect(new Set(wires.map(({ points }) => points.join())).size).toBe(6);
  expect(wires.filter(({ way }) => way === BACK).map(({ edge }) => edge)).toEqual([3]);
  expect(wires.filter(({ way }) => way === LOOP).map(({ edge }) => edge)).toEqual([4]);
});

test('the main path is straight through all frames, and nothing crosses', async () => {
  const { scene, flat } = await draw(transformerGraph(6, { mask: false }));
  const spine = flat.nodes.flatMap(({ op }, node) =>
    /add|softmax|norm/.test(op) ? Math.round(middleOf(scene, node)) : [],
  );
  expect(new Set(spine).size).toBe(1);
  expect(countCrossings(wiresOf(scene).map(pointsOf))).toBe(0);
});

test('a tangled order is combed out', async () => {
  const { scene } = await draw(
    graphOf(8, [
      [0, 7],
      [1, 5],
      [2, 7],
      [2, 4],
      [3, 5],
      [3, 4],
      [0, 6],
    ]),
  );
  expect(countCrossings(wiresOf(scene).map(pointsOf))).toBe(0);
});

test('a mask that feeds every block is a stub in all but the first', async () => {
  const { scene, flat } = await draw(transformerGraph(8));
  expect(Array.from(scene.stubEdges, (edge) => flat.nodes[flat.edges[edge].from].name)).toEqual(
    Array(7).fill('mask'),
  );
});

test('a cycle of 100,000 nodes, listed backward, overflows no stack', async () => {
  const count = 100_000;
  const pairs = Array.from({ length: count }, (_, node) => [(node + 1) % count, node]);
  const { scene } = await draw(graphOf(count, pairs));
  expect(boxesOf(scene).length).toBe(count);
});

test('layout can be cancelled', async () => {
  const { outline } = flatten(transformerGraph(4));
  const folding = fold(outline, []);
  const open = new Uint8Array(folding.parents.length).fill(1);
  const cancelled = layOut({ ...outline, folding, open, kept: null }, () =>
    Promise.reject(new Error('cancelled')),
  );
  await expect(cancelled).rejects.toThrow('cancelled');
});

describe('folding', () => {
  function topOf(graph: Graph, pivots: number[] = []) {
    const tree = new Tree(fold(flatten(graph).outline, pivots));
    const groups = [...tree.children(tree.root)].flatMap((item) => tree.group(item) ?? []);
    return {
      tree,
      top: groups.map(({ kind, name, times }) => (kind === 'repeat' ? `× ${times}` : name || kind)),
    };
  }

  test('finds like blocks, with names or without', () => {
    expect(topOf(transformerGraph(32)).top).toEqual(['× 32']);
    expect(topOf(transformerGraph(32, { named: false })).top).toEqual(['× 32']);
  });

  test('opens on the way to a pivot, whose block leaves the repeat', () => {
    const graph = transformerGraph(12);
    const pivot = graph.nodes.findIndex(({ name }) => name === 'blocks.5.attn.softmax');
    const { tree, top } = topOf(graph, [pivot]);
    expect(top).toEqual(['× 5', 'blocks.5', '× 6']);
    expect(
      [...tree.openAtFirst(flatten(graph).outline, [pivot])].map((item) => tree.group(item).name),
    ).toEqual(['', 'attn', 'blocks.5']);
  });

  test('does not take blocks for alike that differ in one edge', () => {
    const graph = transformerGraph(7);
    const softmax = graph.nodes.findIndex(({ name }) => name === 'blocks.3.attn.softmax');
    const edges = [...graph.edges, { from: softmax - 2, to: softmax }];
    expect(topOf({ ...graph, edges }).top).toEqual(['× 3', 'blocks.3', '× 3']);
  });

  test('cuts a graph without names or pattern into sections', () => {
    const nodes = Array.from({ length: 5000 }, (_, node) => plainNode(`op${node}`));
    const edges = nodes
      .slice(2)
      .flatMap((_, at) => [at, at + 1].map((from) => ({ from, to: at + 2 })));
    const { tree, top } = topOf({ nodes, edges });
    expect(new Set(top)).toEqual(new Set(['section']));
    for (let item = tree.nodeCount; item <= tree.root; item++)
      expect(tree.children(item).length).toBeLessThanOrEqual(40);
  });

  test('puts the bodies of an If in a group with it', async () => {
    const body = graphOf(3, [
      [0, 1],
      [1, 2],
    ]);
    const subgraphs = ['then', 'else'].map((name) => ({ name, graph: body }));
    const { tree, flat } = await draw({
      nodes: [plainNode('If', { kind: 'branch', name: '/If_1', subgraphs })],
      edges: [],
    });
    expect(flat.nodes.length).toBe(7);
    expect(tree.folding.groups.map(({ name }) => name)).toEqual(['then', 'else', 'If_1', '']);
  });
});
