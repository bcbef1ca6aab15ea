import { tensorNamed, type Checkpoint } from '../../model/checkpoint';
import { errorLineOf, type Execution, type Graph } from '../../model/graph';
import { nonFiniteCount, statisticsOf, type Measurements } from '../../model/measurements';
import { byteSizeOf, hadValues } from '../../model/tensor';
import { degreeAt, edgesAt } from './adjacency';
import { healthOf } from './health';
import { whenMeasured } from './memo';
import { carriedBy, closesCycle, isGiven, topologyOf } from './topology';

/** A needed value. `node` is null for a weight outside the graph, `tensor` where none is listed. */
export interface Need {
  readonly node: number | null;
  readonly tensor: string | null;
}

/** Plain data, which the report holds as it is. Lists of nodes are in running order. */
export interface Resume {
  /** `blocked`: a missing or non-finite value is one that no node can make again, or see `misfit`. */
  readonly status: 'finished' | 'resumable' | 'blocked' | 'unknown';
  /** The graph ends before the computation would have, so the lists cover only a part of the rest. */
  readonly openEnded: boolean;
  /** A node that failed on the shapes or types of its inputs, and so would fail again. */
  readonly misfit: number | null;
  /** The last completed node that the first to run would read. Null where it runs from the start. */
  readonly start: number | null;
  /** Nodes yet to complete that wait for no other. */
  readonly ready: readonly number[];
  /** The sound stored values that the rest of the computation reads. */
  readonly needed: readonly Need[];
  readonly missing: readonly Need[];
  readonly nonFinite: readonly Need[];
  /** Completed nodes that must run again to replace those. */
  readonly rerun: readonly number[];
  /** Those of `missing` and `nonFinite` that must come from elsewhere. */
  readonly blockers: readonly Need[];
  /** The size of the stored inputs and results that nothing reads any more. */
  readonly unneededBytes: number;
}

function isDone(graph: Graph, { states }: Execution, node: number): boolean {
  if (states[node] === 'completed') return true;
  return states[node] !== 'failed' && isGiven(graph, node) && graph.nodes[node]!.results.length > 0;
}

/** A node that this one depends on and that is not done. */
export function awaitedBy(graph: Graph, execution: Execution, node: number): number | undefined {
  const topology = topologyOf(graph);
  const { incoming, from } = topology;
  let awaited: number | undefined;
  let done = 0;
  for (let at = incoming.starts[node]!; at < incoming.starts[node + 1]!; at++) {
    const edge = incoming.edges[at]!;
    if (closesCycle(topology, edge)) continue;
    if (isDone(graph, execution, from[edge]!)) done++;
    else awaited ??= from[edge];
  }
  // Only one side of a branch runs: a merge needs one input, and a branch its condition and one more.
  const { kind } = graph.nodes[node]!;
  return (kind === 'merge' && done > 0) || (kind === 'branch' && done > 1) ? undefined : awaited;
}

/** Works back from the nodes that must run to all that they need. */
class Planner {
  readonly needs = { needed: [] as Need[], missing: [] as Need[], nonFinite: [] as Need[] };
  readonly blockers: Need[] = [];
  /** A flag for each node. */
  readonly runs: Uint8Array;
  private readonly queue: number[] = [];
  private readonly asked = new Set<string | number | null>();

  constructor(
    private readonly graph: Graph,
    private readonly execution: Execution,
    private readonly soundnessOf: (tensor: string | null) => keyof Planner['needs'],
    /** Flags the nodes whose results, however finite, came from a value that is made again. */
    private readonly stale?: Uint8Array,
  ) {
    const { order, outgoing, count } = topologyOf(graph);
    this.runs = new Uint8Array(count);
    // Where states are inferred, a node without a stored result may have run: only the ends are sure.
    for (const node of order) {
      const isSure = !execution.inferred || degreeAt(outgoing, node) === 0;
      if (isSure && !isDone(graph, execution, node)) this.run(node);
    }
    for (const node of this.queue) this.provide(node);
  }

  private run(node: number): void {
    if (!this.runs[node]) this.queue.push(node);
    this.runs[node] = 1;
  }

  private provide(node: number): void {
    const { graph, execution } = this;
    const { incoming, from } = topologyOf(graph);
    const { kind, weights = [] } = graph.nodes[node]!;
    if (kind === 'input') this.ask({ node, tensor: null });
    for (const tensor of weights) this.ask({ node: null, tensor });
    for (const edge of edgesAt(incoming, node)) {
      const source = from[edge]!;
      if (!isDone(graph, execution, source)) this.run(source);
      else if (graph.nodes[source]!.kind !== 'constant') {
        const names = carriedBy(graph, edge);
        for (const tensor of names.length > 0 ? names : [null]) this.ask({ node: source, tensor });
      }
    }
  }

  private ask(need: Need): void {
    const { node, tensor } = need;
    if (this.asked.has(tensor ?? node)) return;
    this.asked.add(tensor ?? node);
    const list = this.soundnessOf(tensor);
    // A weight that was not stored is still in the model.
    if (list === 'missing' && this.graph.nodes[node ?? -1]?.kind === 'weight') return;
    if (list === 'needed' && node !== null && this.stale?.[node]) return this.run(node);
    this.needs[list].push(need);
    if (list === 'needed') return;
    if (node === null || isGiven(this.graph, node)) this.blockers.push(need);
    else this.run(node);
  }
}

function downstreamOf(graph: Graph, needs: readonly Need[]): Uint8Array {
  const { outgoing, to, count } = topologyOf(graph);
  const reached = new Uint8Array(count);
  const queue = needs.flatMap(({ node }) => node ?? []);
  for (const node of queue) {
    for (const edge of edgesAt(outgoing, node)) {
      if (!reached[to[edge]!]) queue.push(to[edge]!);
      reached[to[edge]!] = 1;
    }
  }
  return reached;
}

function bytesNotIn({ tensors }: Checkpoint, graph: Graph, needs: readonly Need[]): number {
  const kept = new Set(needs.map(({ tensor }) => tensor));
  // The graph's answers are kept too.
  graph.nodes.forEach(({ kind, results }, node) => {
    if (kind !== 'output') return;
    const edges = Array.from(edgesAt(topologyOf(graph).incoming, node));
    for (const name of [...results, ...edges.flatMap((edge) => carriedBy(graph, edge))])
      kept.add(name);
  });
  return tensors
    .filter(
      (it) => (it.role === 'result' || it.role === 'input') && hadValues(it) && !kept.has(it.name),
    )
    .reduce((bytes, tensor) => bytes + byteSizeOf(tensor), 0);
}

/** A recording holds what ran. What remained is known only if it leads to an output or a gradient. */
function isOpenEnded({ nodes }: Graph, { states }: Execution): boolean {
  return (
    nodes.some(({ recorded }, node) => recorded && states[node] === 'failed') &&
    !nodes.some(
      ({ kind, op }, node) => states[node] !== 'completed' && (kind === 'output' || op === 'grad'),
    )
  );
}

const MISFIT_ERROR =
  /shape|\bsizes?\b|\bdim(ension)?s?\b|channels|broadcast|dtype|scalar type|\b\dD\b/i;

function misfitOf({ nodes }: Graph, { states }: Execution): number | null {
  const node = nodes.findIndex((each, at) => {
    const line = states[at] === 'failed' ? (errorLineOf(each) ?? '') : '';
    return MISFIT_ERROR.test(line) && !/memory/i.test(line);
  });
  return node < 0 ? null : node;
}

function startOf(graph: Graph, execution: Execution, first: number | undefined): number | null {
  const { incoming, from, places } = topologyOf(graph);
  const sources = Array.from(
    first === undefined ? [] : edgesAt(incoming, first),
    (it) => from[it]!,
  );
  return (
    sources
      .filter((node) => isDone(graph, execution, node) && graph.nodes[node]!.kind !== 'weight')
      .sort((a, b) => places[b]! - places[a]!)[0] ?? null
  );
}

function plan(checkpoint: Checkpoint, measurements: Measurements): Resume | null {
  const { graph, execution } = checkpoint;
  if (!graph || !execution) return null;
  const { masks, stops } = healthOf(checkpoint, measurements);

  function soundnessOf(name: string | null): keyof Planner['needs'] {
    const tensor = name === null ? undefined : tensorNamed(checkpoint, name);
    if (!tensor) return 'missing';
    const statistics = statisticsOf(measurements, tensor);
    const isHarmless = masks.has(tensor.name) || stops.has(tensor.name);
    if (statistics && nonFiniteCount(statistics) > 0 && !isHarmless) return 'nonFinite';
    return hadValues(tensor) && !measurements.failures.has(tensor.id) ? 'needed' : 'missing';
  }

  const first = new Planner(graph, execution, soundnessOf);
  const spoilt = first.needs.nonFinite;
  const { needs, blockers, runs } =
    spoilt.length > 0
      ? new Planner(graph, execution, soundnessOf, downstreamOf(graph, spoilt))
      : first;
  const running = Array.from(topologyOf(graph).order).filter((node) => runs[node]);
  const isReady = (node: number): boolean =>
    !isDone(graph, execution, node) &&
    !isGiven(graph, node) &&
    awaitedBy(graph, execution, node) === undefined;
  const openEnded = isOpenEnded(graph, execution);
  const unblocked = openEnded ? 'unknown' : 'resumable';
  const misfit = misfitOf(graph, execution);
  const isBlocked = blockers.length > 0 || misfit !== null;
  return {
    status: running.length === 0 ? 'finished' : isBlocked ? 'blocked' : unblocked,
    openEnded,
    misfit,
    start: startOf(graph, execution, running[0]),
    ready: running.filter(isReady),
    ...needs,
    rerun: running.filter((node) => isDone(graph, execution, node)),
    blockers,
    unneededBytes: openEnded ? 0 : bytesNotIn(checkpoint, graph, Object.values(needs).flat()),
  };
}

/** Null without an execution state. */
export const resumeOf = whenMeasured(plan);
