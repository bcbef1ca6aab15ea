// Graphs are transformer-like, of 20 nodes a block.
//
// Layout: 1,000 nodes with every group open, in this process, against dagre with boxes of the same
// size. Our time covers outline, folding and layout of a fresh copy; each is the median of three, and
// ours is taken with and without names, the worse counting. One counter finds where the two drawings'
// lines cross.
// Drop to picture: an ExecutionCheckpoint as JSON, without names, that failed two thirds of the way,
// from the `opened` mark to `graph-drawn` in a new browser; the median of three.
// Panning and zooming: drags and wheel turns from one node out to the whole graph and back, as it
// opens and wholly unfolded, while the browser reports its long tasks.
import { writeFileSync } from 'node:fs';
import dagre from '@dagrejs/dagre';
import type { Page } from '@playwright/test';
import { NODE_SIZE } from '../src/graph/layout/scene';
import type { Graph } from '../src/model/graph';
import {
  boxesOf,
  countCrossings,
  countOverlaps,
  draw,
  pointsOf,
  wiresOf,
  type Point,
} from '../test/support/drawing';
import { executionJson, NODES_A_BLOCK, transformerGraph } from '../test/support/graphs';
import { drop, waitForMark } from '../e2e/support/page';
import {
  generated,
  longestTask,
  medianOf,
  seconds,
  timeDrop,
  withPage,
  type Result,
} from './harness';

const graphOf = (nodes: number, options: Parameters<typeof transformerGraph>[1]) =>
  transformerGraph(nodes / NODES_A_BLOCK, options);

function linesByDagre({ nodes, edges }: Graph): Point[][] {
  const graph = new dagre.graphlib.Graph().setGraph({});
  nodes.forEach((_, node) => graph.setNode(String(node), { ...NODE_SIZE }));
  for (const { from, to } of edges) graph.setEdge(String(from), String(to), {});
  dagre.layout(graph);
  return graph.edges().map((edge) => graph.edge(edge).points);
}

const timeOf = (action: () => unknown) =>
  medianOf(3, async () => {
    const start = performance.now();
    await action();
    return performance.now() - start;
  });

async function* layout(): AsyncIterable<Result> {
  const theirs = await timeOf(() => linesByDagre(graphOf(1000, {})));
  let [ours, crossings, overlaps] = [0, 0, 0];
  for (const named of [true, false]) {
    const graph = graphOf(1000, { named });
    ours = Math.max(ours, await timeOf(() => draw({ ...graph })));
    const { scene } = await draw(graphOf(1000, { named, mask: false }));
    crossings = Math.max(crossings, countCrossings(wiresOf(scene).map(pointsOf)));
    overlaps += countOverlaps(boxesOf(scene)) + countOverlaps(boxesOf((await draw(graph)).scene));
  }
  const detail = `${seconds(ours)} against ${seconds(theirs)}`;
  yield {
    name: 'layout of 1,000 nodes',
    detail,
    value: theirs / ours,
    unit: 'times as fast as dagre',
    atLeast: 50,
  };
  const baseline = countCrossings(linesByDagre(graphOf(1000, { mask: false })));
  yield {
    name: 'crossings',
    detail: `dagre has ${baseline}`,
    value: crossings,
    unit: 'crossings',
    atMost: 1.2 * baseline,
  };
  yield {
    name: 'overlapping nodes',
    detail: 'in four drawings',
    value: overlaps,
    unit: 'pairs',
    atMost: 0,
  };
}

const fileOf = (nodes: number) =>
  generated(`graph-${nodes}.json`, (path) =>
    writeFileSync(path, executionJson(graphOf(nodes, {}), Math.round((2 * nodes) / 3))),
  );

async function panAndZoom(page: Page) {
  for (const turn of [...Array(16).fill(400), ...Array(16).fill(-400)]) {
    await page.mouse.move(700, 500);
    await page.mouse.wheel(0, turn);
    await page.mouse.down();
    await page.mouse.move(720, 500 + turn / 3, { steps: 5 });
    await page.mouse.up();
  }
}

export default async function* (url: string): AsyncIterable<Result> {
  yield* layout();

  const [small, large] = [await fileOf(10_000), await fileOf(100_000)];
  const smallTime = await medianOf(3, () => timeDrop(url, [small], 'graph-drawn'));
  const largeTime = await medianOf(3, () => timeDrop(url, [large], 'graph-drawn'));
  yield {
    name: '100,000 nodes from drop to picture',
    detail: `${seconds(largeTime)} against ${seconds(smallTime)}`,
    value: largeTime / smallTime,
    unit: 'times the time for 10,000',
    atMost: 15,
  };

  for (const unfolds of [false, true]) {
    const value = await withPage(url, async (page) => {
      await drop(page, [large]);
      await waitForMark(page, 'graph-drawn');
      if (unfolds) await page.getByRole('button', { name: 'Unfold all' }).click();
      await page.locator('[role=application][aria-busy=false]').waitFor({ timeout: 120_000 });
      await page.waitForTimeout(1000);
      return longestTask(page, () => panAndZoom(page));
    });
    const name = `panning and zooming at 100,000 nodes, ${unfolds ? 'unfolded' : 'as it opens'}`;
    yield {
      name,
      detail: 'the longest task; 0 where none passed 50 ms',
      value,
      unit: 'ms',
      atMost: 50,
    };
  }
}
