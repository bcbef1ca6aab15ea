import { readersIn } from '../../../graph/model-graph';
import type { Graph } from '../../../model/graph';
import { useParam } from '../../state/params';
import { NODE, useSelection } from '../../state/selection';

/** The selected node. In a model's graph that is the one whose weight is selected. */
export function useNode(graph: Graph): number | null {
  const [node] = useParam(NODE);
  const { tensor } = useSelection();
  if (!graph.derived) return node;
  return (tensor && readersIn(graph).get(tensor.slotOf ?? tensor.name)) ?? null;
}
