import type { Run } from '../../model/checkpoint';
import type {
  CheckpointMark,
  Finding,
  FindingGroup,
  FindingKind,
  Phrase,
  Sentence,
  Severity,
  Target,
  Verdict,
} from '../../model/finding';
import { shownName, type Tensor } from '../../model/tensor';
import { formatCount, formatValue } from '../../model/wording';
import { isAtStep, placeName } from '../../compare/places';

/** Its first line must stand alone: that is all that shows beside a graver cause. */
export type Judgement = Omit<Verdict, 'provisional'>;

export type Marking = readonly [checkpointId: string, mark: CheckpointMark];

/** What one cause adds to the diagnosis. */
export interface Telling {
  readonly groups?: readonly FindingGroup[];
  readonly verdict?: Judgement;
  readonly marks?: readonly Marking[];
  /** The place from which on the run's checkpoints are not ones to go back to. */
  readonly onset?: number;
}

const GRAVITY = { error: 0, warning: 1, note: 2, healthy: 3 };

export const gravestFirst = (a: Pick<Verdict, 'severity'>, b: Pick<Verdict, 'severity'>): number =>
  GRAVITY[a.severity] - GRAVITY[b.severity];

/** No group where there are no findings. */
export function groupOf(title: string, findings: readonly Finding[]): FindingGroup[] {
  const severities: Severity[] = ['error', 'warning', 'note'];
  const severity = severities.find((wanted) => findings.some((it) => it.severity === wanted));
  return severity ? [{ title, severity, findings }] : [];
}

/** A scan may find 100,000 of these at every refresh, so the message is worded only when read. */
export class TensorFinding implements Finding {
  /** On each instance, not the prototype, so that a copy sent to a worker has its message. */
  static readonly #MESSAGE = {
    enumerable: true,
    get(this: TensorFinding): string {
      return this.#word();
    },
  };

  declare readonly message: string;
  readonly checkpoint?: string;
  readonly tensor?: string;
  readonly tab?: string;
  readonly #word: () => string;

  constructor(
    readonly kind: FindingKind,
    readonly severity: Severity,
    target: Target,
    word: () => string,
  ) {
    this.checkpoint = target.checkpoint;
    this.tensor = target.tensor;
    this.tab = target.tab;
    this.#word = word;
    Object.defineProperty(this, 'message', TensorFinding.#MESSAGE);
  }
}

type Part = string | Phrase | Sentence;

const phrasesOf = (part: Part = ''): Sentence =>
  typeof part === 'string' ? [{ text: part }] : [part].flat();

/** A template of text and links. */
export const say = (texts: TemplateStringsArray, ...parts: Part[]): Sentence =>
  texts
    .flatMap((text, at) => [{ text }, ...phrasesOf(parts[at])])
    .filter(({ text }) => text !== '');

export const strong = (part: Part): Sentence =>
  phrasesOf(part).map((phrase) => ({ ...phrase, strong: true }));

export const plainText = (sentence: Sentence): string => sentence.map(({ text }) => text).join('');

const NAMED_IN_A_LIST = 3;

/** `a, b, c and 4 more`. */
export function listOf<Item>(items: readonly Item[], word: (item: Item) => Part): Sentence {
  const parts = items.slice(0, NAMED_IN_A_LIST).map(word);
  if (items.length > parts.length) parts.push(`${formatCount(items.length - parts.length)} more`);
  return parts.flatMap(
    (part, at) => say`${at === 0 ? '' : at === parts.length - 1 ? ' and ' : ', '}${part}`,
  );
}

export const tensorLink = (tensor: Tensor, target: Target): Phrase => ({
  text: shownName(tensor),
  target: { ...target, tensor: tensor.name },
});

export function placeLink(run: Run, index: number, target: Target = {}): Phrase {
  const checkpoint = run.checkpoints[index]!;
  return { text: placeName(run, checkpoint), target: { ...target, checkpoint: checkpoint.id } };
}

/** The file to load, where its step does not name it: `epoch_4` for step 116. */
function fileLink(run: Run, index: number): Phrase | undefined {
  const checkpoint = run.checkpoints[index]!;
  const { id, label, step } = checkpoint;
  const isOwn = run.checkpoints.every((other) => other.id === id || other.label !== label);
  const name = placeName(run, checkpoint);
  const isNamed = name === label || name.endsWith(`(${label})`) || label.includes(String(step));
  if (!isOwn || isNamed) return undefined;
  return { text: label, target: { checkpoint: id } };
}

export function resumeFrom(run: Run, index: number): Sentence {
  const file = fileLink(run, index);
  return file ? say` Resume from ${file}.` : [];
}

/** A sentence to follow another; nothing where every checkpoint lacks a part. */
export function lastWhole(run: Run, onset = Infinity): Sentence {
  const isWhole = run.checkpoints.map(({ problems }) => problems.length === 0);
  const index = isWhole.slice(0, onset).lastIndexOf(true);
  if (index < 0) return [];
  const file = fileLink(run, index);
  const before = isWhole.includes(true, onset) ? ' before the run goes wrong' : '';
  return say` The last whole checkpoint${before} is ${placeLink(run, index)}${file ? say` (${file})` : ''}.`;
}

/** ` at step 900` or ` in best.pt`; nothing where the run has only that checkpoint. */
export function atPlace(run: Run, index: number, target?: Target): Sentence {
  if (run.checkpoints.length === 1) return [];
  return say` ${isAtStep(run, run.checkpoints[index]!) ? 'at' : 'in'} ${placeLink(run, index, target)}`;
}

export const formatRatio = (ratio: number): string =>
  ratio < 1e6 ? formatCount(Math.round(ratio)) : formatValue(ratio, 2);
