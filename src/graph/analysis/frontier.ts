import type { Checkpoint } from '../../model/checkpoint';
import type { Resume } from './resume';

/** Where the computation stands: at a failure, else the running node, else the next, else its end. */
export function frontierOf(
  { graph, execution }: Checkpoint,
  resume: Resume | null,
): number | undefined {
  if (!graph || !execution) return undefined;
  const { states } = execution;
  return [
    states.indexOf('failed'),
    states.indexOf('running'),
    resume?.ready[0] ?? -1,
    graph.nodes.findIndex(({ kind }) => kind === 'output'),
    states.lastIndexOf('completed'),
  ].find((node) => node >= 0);
}
