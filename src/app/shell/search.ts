import { isEmpty } from '../../engine/snapshot';
import { checkpointsOf } from '../../model/checkpoint';
import { shapeText } from '../../model/shape-text';
import { shownName } from '../../model/tensor';
import { plural } from '../../model/wording';
import { readParam, writeTexts } from '../state/params';
import { NODE, readSelection, select, showTab, TAB } from '../state/selection';
import { useSnapshot } from '../state/session';
import { matcherOf } from '../kit/tensor-names';
import { COMMANDS } from './commands';
import { EXAMPLES, hasExamples, openExample, RUST_EXAMPLES } from './examples';
import { availableTabs } from './tabs';
import { seriesOf } from '../../compare/series';
import { flatten, type FlatGraph } from '../../graph/layout/outline';
import { findEntries, inlineText, sizeOf } from '../views/details/entries';
import { showSetting } from '../views/details/query';
import { PART } from '../views/graph/params';

export interface Hit {
  readonly title: string;
  readonly detail: string;
  readonly run: () => void;
}

const HITS_OF_A_KIND = 30;
const NO_GRAPH = { nodes: [], edges: [] };

/** The views that show the selected tensor themselves. */
const TENSOR_TABS = new Set(['tensor', 'compare', 'changes', 'table']);

export interface Found {
  readonly hits: readonly Hit[];
  /** `170 tensors`, for each kind of which more match than are listed. */
  readonly leftOut: readonly string[];
}

/** The words that people use for what a key or a curve abbreviates. */
const spelledOut = (text: string): string =>
  text
    .replace(/(?<![a-z])lr(?![a-z])/i, '$& learning rate')
    .replace(/(?<![a-z])grad(?![a-z])/i, '$& gradient');

/** A node of a subgraph is none of the checkpoint's own, so only the graph can select it. */
function showNode({ ownNodes }: FlatGraph, node: number): void {
  showTab('graph');
  if (node < ownNodes) select({ node });
  else writeTexts({ [NODE.name]: null, [PART.name]: String(node) });
}

/** Tensors, nodes and settings of the selected checkpoint; curves, checkpoints, views and commands. */
export function search(query: string): Found {
  const { catalog, measurements } = useSnapshot.getState();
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
  if (query.trim() === '' || !selection) return { hits: commands, leftOut: [] };

  const { tensors, graph, details } = selection.checkpoint;
  const tab = TENSOR_TABS.has(readParam(TAB) ?? '') ? undefined : 'tensor';
  const isExact = (name: string): boolean => name.toLowerCase() === query.trim().toLowerCase();
  const leftOut: string[] = [];

  /** Those that have the very name come first, wherever they stand among the many. */
  function firstOf<Item>(
    noun: string,
    found: readonly Item[],
    nameOf: (item: Item) => string,
  ): Item[] {
    if (found.length > HITS_OF_A_KIND) leftOut.push(plural(found.length - HITS_OF_A_KIND, noun));
    const exact = found.filter((item) => isExact(nameOf(item))).slice(0, HITS_OF_A_KIND);
    return [...new Set([...exact, ...found.slice(0, HITS_OF_A_KIND)])].slice(0, HITS_OF_A_KIND);
  }

  const flat = flatten(graph ?? NO_GRAPH);
  const nodes = [...flat.nodes.entries()].filter(([at, { name, op }]) =>
    matches(`${name} ${op} #${at}`),
  );
  const named = tensors.filter((tensor) => matches(shownName(tensor)) || matches(tensor.name));
  const curves = seriesOf(selection.run, measurements).filter(({ name }) =>
    matches(spelledOut(name)),
  );
  const settings = findEntries(details, (text) => matches(spelledOut(text)));
  const checkpoints = checkpointsOf(catalog).filter(({ label, step }) =>
    matches(`${label} step ${step ?? ''}`),
  );
  const hits: Hit[] = [
    ...firstOf('node', nodes, ([, { name, op }]) => name || op).map(([node, { name, op }]) => ({
      title: name || op,
      detail: `${node < flat.ownNodes ? `node ${node}` : 'node of a subgraph'} · ${op}`,
      run: () => showNode(flat, node),
    })),
    ...firstOf('tensor', named, (it) => (isExact(it.name) ? it.name : shownName(it))).map(
      (tensor) => ({
        title: shownName(tensor),
        detail: `tensor · ${shapeText(tensor)}`,
        run: () => select({ tensor: tensor.name, tab }),
      }),
    ),
    ...firstOf('curve', curves, ({ name }) => name).map(({ name, steps }) => ({
      title: name,
      detail: `curve · ${plural(steps.length, 'point')}`,
      run: () => select({ series: name }),
    })),
    ...firstOf('checkpoint', checkpoints, ({ label }) => label).map(({ id, label }) => ({
      title: label,
      detail: 'checkpoint',
      run: () => select({ checkpoint: id }),
    })),
    ...commands,
    ...firstOf('setting', settings, ([path]) => path).map(([path, value]) => ({
      title: path,
      detail: `setting · ${inlineText(value)?.slice(0, 24) ?? plural(sizeOf(value), 'value')}`,
      run: () => showSetting(path),
    })),
  ];
  return {
    hits: hits.sort((a, b) => Number(isExact(b.title)) - Number(isExact(a.title))),
    leftOut,
  };
}
