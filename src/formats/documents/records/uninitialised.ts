// Which results of a recording are memory that nothing has written to, whose NaN means nothing.
import type { Graph } from '../../../model/graph';
import { nonFiniteCount, type Statistics } from '../../../model/measurements';

interface Entry {
  readonly attributes: ReadonlyMap<string, string>;
  readonly results: readonly { readonly key: string; readonly statistics: Statistics | null }[];
}

const ALLOCATING_OP = /^(new|(new_)?empty(_like|_strided|_permuted)?|resize_(as_)?)$/;
/** These pick values or put them in place, and compute none. */
const MOVING_OP =
  /^([gs]etitem|updated|narrow|select|split|chunk|unbind|(index_(put|copy|fill)|masked_fill|(masked_)?scatter|fill_diagonal)_)$/;

/** Their keys. An edge's label is the key of the result that it carries. */
export function uninitialisedIn({ nodes, edges }: Graph, entries: readonly Entry[]): Set<string> {
  const unset = new Set<string>();
  if (!nodes.some(({ op }) => ALLOCATING_OP.test(op))) return unset;
  const faulty = new Set<string>();
  const inputs = nodes.map((): string[] => []);
  for (const { to, label = '' } of edges) inputs[to]?.push(label);

  entries.slice(0, nodes.length).forEach(({ attributes, results }, node) => {
    const { op } = nodes[node]!;
    const read = inputs[node]!;
    const mayBeUnset =
      (ALLOCATING_OP.test(op) || (MOVING_OP.test(op) && read.some((key) => unset.has(key)))) &&
      !read.some((key) => faulty.has(key)) &&
      ![...attributes.values()].some((text) => /\b(nan|inf)\b(?!\w*\.py)/.test(text));
    for (const { key, statistics } of results) {
      if (statistics && nonFiniteCount(statistics) === 0) continue;
      if (statistics ? mayBeUnset : mayBeUnset || ALLOCATING_OP.test(op)) unset.add(key);
      else if (statistics) faulty.add(key);
    }
  });
  return unset;
}
