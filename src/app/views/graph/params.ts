import { choiceParam, numberParam, numbersParam, textParam } from '../../state/param-kinds';
import { writeTexts, type Param } from '../../state/params';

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
}

export const FOCUS: Param<Focus | null> = {
  name: 'only',
  fallback: null,
  parse(text) {
    const [, word, node] = /^(\w+)-(\d+)$/.exec(text) ?? [];
    const kind = FOCUS_KINDS.find((candidate) => candidate === word);
    return kind && { kind, node: Number(node) };
  },
  print: (focus) => `${focus?.kind}-${focus?.node}`,
};

export type Paint = typeof PAINT.fallback;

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
