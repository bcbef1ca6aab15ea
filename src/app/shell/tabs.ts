import type { Catalog } from '../../model/checkpoint';
import type { Selection } from '../state/selection';
import type { Tab } from '../views/tab';

const modules = import.meta.glob<Tab>('../views/*/tab.ts', { eager: true, import: 'default' });

export const TABS = Object.values(modules).sort((a, b) => a.order - b.order);

export const availableTabs = (selection: Selection | undefined, catalog: Catalog): Tab[] =>
  TABS.filter((tab) => tab.isAvailable(selection, catalog));

const MOST_TELLING_FIRST = [
  'compile',
  'lineage',
  'graph',
  'changes',
  'overview',
  'devices',
  'tensor',
];

/** The tab that is asked for, or else the most telling one. */
export function chooseTab(
  id: string | null | undefined,
  selection: Selection | undefined,
  catalog: Catalog,
): Tab | undefined {
  const tabs = availableTabs(selection, catalog);
  // A graph that is only drawn from names tells less than the changes or the model's card.
  const telling = MOST_TELLING_FIRST.filter((it) => it !== 'graph' || selection?.checkpoint.graph);
  return (
    [id, ...telling].flatMap((wanted) => tabs.find((tab) => tab.id === wanted) ?? [])[0] ?? tabs[0]
  );
}
