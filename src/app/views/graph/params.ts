import { choiceParam, numberParam, numbersParam, textParam } from '../../state/param-kinds';
import { useParam, writeTexts, type Param } from '../../state/params';
import type { FlatGraph } from '../../../graph/layout/outline';

/** Groups, each as its first and last node. */
const groupsParam = (name: string): Param<readonly string[]> => ({
  name,
  fallback: [],
  parse: (text) => (/^[\d_-]+$/.test(text) ? text.split('_') : undefined),
  print: (keys) => keys.join('_'),
});

export const UNFOLD = choiceParam('unfold', ['auto', 'all', 'none']);
export const OPENED = groupsParam('opened');
export const FOLDED = groupsParam('folded');
export const PAINT = choiceParam('paint', [
  'auto',
  'state',
  'resume',
  'magnitude',
  'size',
  'change',
  'nan',
  'findings',
  'norm',
  'quantisation',
]);
/** The middle of the view, and its scale. */
export const CAMERA = numbersParam('camera', (values) => values.length === 3 && values[2]! > 0);
/** A selected group, or a node inside an `If` or a `Loop`: neither is among the graph's nodes. */
export const PART = textParam('part', null);
/** The node that the view last went to. Any other that is selected was selected elsewhere. */
export const REVEALED = numberParam('revealed', null);

const FOCUS_KINDS = ['before', 'after', 'nan'] as const;

export interface Focus {
  readonly kind: (typeof FOCUS_KINDS)[number];
  readonly node: number;
  /** The mark of the graph in which it was chosen. Without one it holds for any. */
  readonly of?: string;
}

export const FOCUS: Param<Focus | null> = {
  name: 'only',
  fallback: null,
  parse(text) {
    const [, word, node, of] = /^([a-z]+)-(\d+)(?:-(\w+))?$/.exec(text) ?? [];
    const kind = FOCUS_KINDS.find((candidate) => candidate === word);
    return kind && { kind, node: Number(node), of };
  },
  print: (focus) =>
    [focus?.kind, focus?.node, focus?.of].filter((it) => it !== undefined).join('-'),
};

export type Paint = typeof PAINT.fallback;

export const markOf = ({ signature }: FlatGraph): string =>
  Math.abs(Number(signature.split(',').at(-1))).toString(36);

/** A node's number means nothing in another model's graph. */
export function useFocus(flat: FlatGraph): Focus | null {
  const [focus] = useParam(FOCUS);
  return (focus?.of ?? markOf(flat)) === markOf(flat) ? focus : null;
}

export function setFocus(focus: Focus | null): void {
  writeTexts({ [FOCUS.name]: focus && FOCUS.print(focus), [CAMERA.name]: null });
}

export function unfoldEverything(unfold: 'all' | 'none'): void {
  writeTexts({
    [UNFOLD.name]: unfold,
    [OPENED.name]: null,
    [FOLDED.name]: null,
    [CAMERA.name]: null,
  });
}
