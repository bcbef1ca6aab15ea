// From a checkpoint to a laid-out picture, by way of two jobs: folding, then layout.
import { useMemo, useState } from 'react';
import { distancesFrom } from '../../../graph/analysis/adjacency';
import { firstFault, healthOf } from '../../../graph/analysis/health';
import { resumeOf } from '../../../graph/analysis/resume';
import { nanReach } from '../../../graph/analysis/trace';
import { frontierOf } from '../../../graph/analysis/frontier';
import { flatten, type FlatGraph } from '../../../graph/layout/outline';
import type { Scene } from '../../../graph/layout/scene';
import { Tree } from '../../../graph/layout/tree';
import type { Checkpoint } from '../../../model/checkpoint';
import type { ScopeError } from '../../../model/errors';
import type { Graph } from '../../../model/graph';
import type { Measurements } from '../../../model/measurements';
import { readParam, useParam, writeTexts } from '../../state/params';
import { useSnapshot } from '../../state/session';
import { useJob } from '../../state/use-job';
import { FOLDED, OPENED, UNFOLD, useFocus, type Focus } from './params';
import { readersIn } from '../../../graph/model-graph';

export interface Picture {
  /** The selected checkpoint's graph. The tree and the scene serve all of the same structure. */
  readonly flat: FlatGraph;
  readonly tree: Tree;
  readonly scene: Scene;
}

export interface PictureState {
  /** The last that was laid out for a graph of this structure. */
  readonly picture?: Picture;
  /** Whether it shows what the parameters ask for. */
  readonly isCurrent: boolean;
  readonly error?: ScopeError;
}

/** The NaN's origin, and the failure or the frontier. */
function pivotsOf(checkpoint: Checkpoint, measurements: Measurements): number[] {
  const { execution } = checkpoint;
  const health = healthOf(checkpoint, measurements);
  const resume = resumeOf(checkpoint, measurements);
  return [
    health.pending ? undefined : firstFault(health)?.node,
    execution && resume?.status !== 'finished' ? frontierOf(checkpoint, resume) : undefined,
  ].filter((node) => node !== undefined);
}

/** In a model's graph one layer stands open: the one that the verdict names, or else the first. */
function modelPivots(graph: Graph, named: string | undefined): number[] {
  const isLayered = (node: number | undefined): boolean =>
    Boolean(graph.nodes[node ?? -1]?.scope.some((part) => /\d$/.test(part)));
  const node = readersIn(graph).get(named ?? '');
  const pivot = isLayered(node) ? node! : graph.nodes.findIndex((_, at) => isLayered(at));
  return pivot < 0 ? [] : [pivot];
}

/** The pivots are those of the run's end, so that scrubbing moves nothing. */
function usePivots(checkpoint: Checkpoint, { signature }: FlatGraph): number[] {
  const key = useSnapshot(({ catalog, measurements, diagnosis: { verdict } }) => {
    if (checkpoint.graph?.derived)
      return modelPivots(
        checkpoint.graph,
        verdict?.provisional ? undefined : verdict?.target?.tensor,
      ).join();
    const run = catalog.runs.find(({ checkpoints }) => checkpoints.includes(checkpoint));
    const last = run?.checkpoints.findLast(
      ({ graph }) =>
        graph?.nodes.length === checkpoint.graph?.nodes.length &&
        graph !== undefined &&
        flatten(graph).signature === signature,
    );
    return pivotsOf(last ?? checkpoint, measurements).join();
  });
  return useMemo(() => (key === '' ? [] : key.split(',').map(Number)), [key]);
}

function useKept(checkpoint: Checkpoint, flat: FlatGraph, focus: Focus | null): number[] | null {
  const health = useSnapshot(({ measurements }) =>
    focus?.kind === 'nan' ? healthOf(checkpoint, measurements) : null,
  );
  return useMemo(() => {
    if (!focus || focus.node >= (checkpoint.graph?.nodes.length ?? 0)) return null;
    if (health) return nanReach(checkpoint, health, focus.node);
    const direction = focus.kind === 'before' ? 'upstream' : 'downstream';
    const distances = distancesFrom(flat.adjacency, focus.node, direction);
    return [...distances.keys()].filter((node) => distances[node]! >= 0);
  }, [checkpoint, flat, focus, health]);
}

function flags(length: number, set: Iterable<number>): Uint8Array {
  const array = new Uint8Array(length);
  for (const index of set) array[index] = 1;
  return array;
}

export function usePicture(checkpoint: Checkpoint, graph: Graph, isWanted: boolean): PictureState {
  const flat = flatten(graph);
  const { outline, signature } = flat;
  const pivots = usePivots(checkpoint, flat);
  const foldingKey = `${signature} ${pivots.join()}`;
  const folded = useJob('graph.folding', foldingKey, isWanted ? { outline, pivots } : null);
  const tree = useMemo(() => folded.value && new Tree(folded.value), [folded.value]);

  const [unfold] = useParam(UNFOLD);
  const [openedKeys] = useParam(OPENED);
  const [foldedKeys] = useParam(FOLDED);
  const focus = useFocus(flat);
  const keptNodes = useKept(checkpoint, flat, focus);
  const request = useMemo(() => {
    if (!tree) return null;
    const size = tree.root + 1;
    const open = flags(size, unfold === 'auto' ? tree.openAtFirst(outline, pivots) : []);
    if (unfold === 'all') open.fill(1);
    for (const key of openedKeys) open[tree.find(key) ?? tree.root] = 1;
    for (const key of foldedKeys) open[tree.find(key) ?? tree.root] = 0;
    const kept = keptNodes && flags(size, keptNodes);
    const slim =
      flat.derived && Uint8Array.from(flat.nodes, ({ weights }) => Number(!weights?.length));
    return { from: outline.from, to: outline.to, folding: tree.folding, open, kept, slim };
  }, [tree, flat, outline, pivots, unfold, openedKeys, foldedKeys, keptNodes]);
  const sceneKey = JSON.stringify([
    foldingKey,
    unfold,
    openedKeys,
    foldedKeys,
    focus,
    keptNodes?.length,
  ]);
  const { value: scene, error } = useJob('graph.scene', sceneKey, isWanted ? request : null);

  const [last, setLast] = useState<{ signature: string; tree: Tree; scene: Scene }>();
  if (tree && scene && scene !== last?.scene) setLast({ signature, tree, scene });
  const picture = useMemo(
    () =>
      last?.signature === signature ? { flat, tree: last.tree, scene: last.scene } : undefined,
    [flat, last, signature],
  );
  const isCurrent = scene !== undefined && scene === picture?.scene;
  return { picture, isCurrent, error: folded.error ?? error };
}

/** Opens or folds groups, whatever the graph began with. */
export function setOpen(
  tree: Tree,
  groups: readonly number[],
  isOpen: boolean,
  steer = true,
): void {
  const keys = groups.map((group) => tree.key(group));
  const changes = [OPENED, FOLDED].map((param) => {
    const others = readParam(param).filter((key) => !keys.includes(key));
    const listed = (param === OPENED) === isOpen ? [...others, ...keys] : others;
    return [param.name, param.print(listed) || null] as const;
  });
  writeTexts(Object.fromEntries(changes), { steer });
}
