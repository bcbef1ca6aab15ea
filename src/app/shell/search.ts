import { isEmpty } from '../../engine/snapshot';
import { checkpointsOf } from '../../model/checkpoint';
import { shownName } from '../../model/tensor';
import { formatShape } from '../../model/wording';
import { readParam } from '../state/params';
import { readSelection, select, showTab, TAB } from '../state/selection';
import { useSnapshot } from '../state/session';
import { matcherOf } from '../kit/tensor-names';
import { COMMANDS } from './commands';
import { EXAMPLES, hasExamples, openExample, RUST_EXAMPLES } from './examples';
import { availableTabs } from './tabs';

export interface Hit {
  readonly title: string;
  readonly detail: string;
  readonly run: () => void;
}

const HITS_OF_A_KIND = 30;

/** The views that show the selected tensor themselves. */
const TENSOR_TABS = new Set(['tensor', 'compare', 'changes', 'table']);

function firstMatches<Item>(
  items: readonly Item[],
  matches: (item: Item, index: number) => boolean,
): [Item, number][] {
  const found: [Item, number][] = [];
  for (const [index, item] of items.entries()) {
    if (matches(item, index) && found.push([item, index]) === HITS_OF_A_KIND) break;
  }
  return found;
}

/** Tensors and nodes of the selected checkpoint, checkpoints, views and commands. */
export function search(query: string): Hit[] {
  const { catalog } = useSnapshot.getState();
  const hasFiles = !isEmpty(useSnapshot.getState());
  const selection = readSelection();
  const matches = matcherOf(query);
  const commands: Hit[] = [
    ...availableTabs(selection, catalog).map(({ id, title }) => ({
      title,
      detail: 'view',
      run: () => showTab(id),
    })),
    ...COMMANDS.filter(({ needsFiles }) => !needsFiles || hasFiles).map((command) => ({
      ...command,
      detail: 'command',
    })),
    ...(hasFiles || !hasExamples() ? [] : [...EXAMPLES, ...RUST_EXAMPLES]).map((example) => ({
      title: example.title,
      detail: 'example',
      run: () => openExample(example),
    })),
  ].filter(({ title }) => matches(title));
  if (query.trim() === '' || !selection) return commands;

  const { tensors, graph } = selection.checkpoint;
  const tab = TENSOR_TABS.has(readParam(TAB) ?? '') ? undefined : 'tensor';
  const hits: Hit[] = [
    ...firstMatches(graph?.nodes ?? [], ({ name, op }, index) =>
      matches(`${name} ${op} #${index}`),
    ).map(([{ name, op }, node]) => ({
      title: name || op,
      detail: `node ${node} · ${op}`,
      run: () => select({ node, tab: 'graph' }),
    })),
    ...firstMatches(tensors, (tensor) => matches(shownName(tensor)) || matches(tensor.name)).map(
      ([tensor]) => ({
        title: shownName(tensor),
        detail: `tensor · ${formatShape(tensor.shape)}`,
        run: () => select({ tensor: tensor.name, tab }),
      }),
    ),
    ...firstMatches(checkpointsOf(catalog), ({ label, step }) =>
      matches(`${label} step ${step ?? ''}`),
    ).map(([{ id, label }]) => ({
      title: label,
      detail: 'checkpoint',
      run: () => select({ checkpoint: id }),
    })),
    ...commands,
  ];
  const isExact = ({ title }: Hit): number =>
    Number(title.toLowerCase() === query.trim().toLowerCase());
  return hits.sort((a, b) => isExact(b) - isExact(a));
}
