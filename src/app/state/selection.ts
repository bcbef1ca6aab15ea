// One checkpoint, tensor and node are selected for all views at once.
import { useMemo } from 'react';
import { create } from 'zustand';
import { updatesOf } from '../../compare/adapters/updates';
import { tensorNamed, type Catalog, type Checkpoint, type Run } from '../../model/checkpoint';
import type { Evidence, Target } from '../../model/finding';
import type { Graph } from '../../model/graph';
import type { Study } from '../../model/study';
import type { Tensor } from '../../model/tensor';
import type { Track } from '../../model/track';
import { numberParam, textParam } from './param-kinds';
import { readParam, useParam, writeTexts } from './params';
import { useSnapshot } from './session';

export const TAB = textParam('tab', null);
export const CHECKPOINT = textParam('checkpoint', null);
export const TENSOR = textParam('tensor', null);
export const NODE = numberParam('node', null, (node) => Number.isInteger(node) && node >= 0);
/** A point of a curve that the timeline shows and marks. */
export const MARKED_SERIES = textParam('series', null);
export const MARKED_STEP = numberParam('step', null);

export interface Selection {
  readonly run: Run;
  readonly tracks: readonly Track[];
  readonly checkpoint: Checkpoint;
  /** The checkpoint's place in its run. */
  readonly index: number;
  /** The selected tensor through the run, even where this checkpoint lacks it. */
  readonly track?: Track;
  readonly tensor?: Tensor;
  readonly node?: number;
}

function locate(
  catalog: Catalog,
  id: string | null,
): Pick<Selection, 'run' | 'checkpoint' | 'index'> | undefined {
  const named = catalog.runs.find((run) =>
    run.checkpoints.some((checkpoint) => checkpoint.id === id),
  );
  const run = named ?? catalog.runs[0];
  if (!run) return undefined;
  const index = named
    ? run.checkpoints.findIndex((checkpoint) => checkpoint.id === id)
    : run.checkpoints.length - 1;
  const checkpoint = run.checkpoints[index];
  return checkpoint && { run, checkpoint, index };
}

function resolve(
  study: Pick<Study, 'catalog' | 'tracks'>,
  id: string | null,
  name: string | null,
  node: number | null,
): Selection | undefined {
  const place = locate(study.catalog, id);
  if (!place) return undefined;
  const { run, checkpoint, index } = place;
  const tracks = study.tracks.get(run) ?? [];
  const named = name === null ? undefined : tensorNamed(checkpoint, name);
  // A tensor stays selected through a change of its name, such as a `module.` that comes and goes.
  const track =
    name === null
      ? undefined
      : tracks.find(({ tensors }) =>
          named ? tensors[index] === named : tensors.some((tensor) => tensor?.name === name),
        );
  const hasNode = node !== null && node < (checkpoint.graph?.nodes.length ?? 0);
  return {
    ...place,
    tracks,
    track,
    tensor:
      named ??
      track?.tensors[index] ??
      updatesOf(checkpoint).find(({ tensor }) => tensor.name === name)?.tensor,
    node: hasNode ? node : undefined,
  };
}

export function readSelection(): Selection | undefined {
  return resolve(useSnapshot.getState(), readParam(CHECKPOINT), readParam(TENSOR), readParam(NODE));
}

/** Undefined while no checkpoint is open. */
export function useOptionalSelection(): Selection | undefined {
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const tracks = useSnapshot((snapshot) => snapshot.tracks);
  const [id] = useParam(CHECKPOINT);
  const [name] = useParam(TENSOR);
  const [node] = useParam(NODE);
  return useMemo(
    () => resolve({ catalog, tracks }, id, name, node),
    [catalog, tracks, id, name, node],
  );
}

/** For the views, which the shell shows only while a checkpoint is open. */
export function useSelection(): Selection {
  const selection = useOptionalSelection();
  if (!selection) throw new Error('No checkpoint is open.');
  return selection;
}

/** Counts visits to nodes, so that going to the selected one again brings it back into view. */
export const useNodeVisits = create<number>(() => 0);

/** A node's result, or for one without, such as an output or a failed node, what it reads. */
function tensorAt({ nodes, edges }: Graph, node: number): string | undefined {
  const resultOf = (index: number): string | undefined => nodes[index]?.results[0];
  if (resultOf(node) !== undefined) return resultOf(node);
  const input = edges.find(({ from, to }) => to === node && resultOf(from) !== undefined);
  return input && (input.tensor ?? resultOf(input.from));
}

const TAB_OF_EVIDENCE: Readonly<Record<Evidence, string>> = {
  values: 'tensor',
  change: 'changes',
  computation: 'graph',
  lineage: 'lineage',
};

export const tabFor = ({ evidence }: Target): string | undefined =>
  evidence && TAB_OF_EVIDENCE[evidence];

/** Goes to a target, leaving what it does not name. A node brings its result, and a result its node. */
export function select(target: Target & { tab?: string }, { steer = true } = {}): void {
  const tab = target.tab ?? tabFor(target);
  const id = target.checkpoint ?? readParam(CHECKPOINT);
  const graph = locate(useSnapshot.getState().catalog, id)?.checkpoint.graph;
  const changes: Record<string, string | null> = {};
  if (target.checkpoint !== undefined) changes[CHECKPOINT.name] = target.checkpoint;
  if (tab !== undefined) changes[TAB.name] = tab;
  if (target.against !== undefined || tab === 'changes') changes.against = target.against ?? null;
  const isOnCurve = target.series !== undefined || target.step !== undefined;
  const hasMoved = id !== (readParam(CHECKPOINT) ?? id);
  if (isOnCurve || hasMoved) {
    changes[MARKED_SERIES.name] = target.series ?? null;
    changes[MARKED_STEP.name] = target.step === undefined ? null : String(target.step);
  }
  // The step may lie outside of the brushed ones.
  if (isOnCurve) changes.steps = null;
  if (target.tensor !== undefined || target.node !== undefined) {
    const tensor = target.tensor ?? (graph && tensorAt(graph, target.node ?? -1)) ?? null;
    const node =
      target.node ??
      graph?.nodes.findIndex(({ results }) => tensor !== null && results.includes(tensor)) ??
      -1;
    changes[TENSOR.name] = tensor;
    changes[NODE.name] = node < 0 ? null : String(node);
  }
  writeTexts(changes, { steer });
  if (target.node !== undefined) useNodeVisits.setState((visits) => visits + 1, true);
}

export const showTab = (id: string): void => writeTexts({ [TAB.name]: id });

/** Moves along the timeline. Returns whether there was a checkpoint to move to. */
export function stepBy(checkpoints: number): boolean {
  const selection = readSelection();
  const next = selection?.run.checkpoints[selection.index + checkpoints];
  if (next) select({ checkpoint: next.id });
  return next !== undefined;
}
