import { group, sort } from 'd3';
import { useState, type ReactNode } from 'react';
import { placeName } from '../../compare/places';
import type { Phrase, Sentence, Unchecked } from '../../model/finding';
import { select } from '../state/selection';
import { useSnapshot } from '../state/session';
import { useSize } from '../kit/canvas';
import { Message } from '../kit/Message';
import { Badge } from '../kit/panels';
import { SeverityIcon } from '../kit/SeverityIcon';
import { useMedia } from '../kit/use-media';
import styles from './VerdictCard.module.css';

function PhraseText({ phrase: { text, strong, target } }: { phrase: Phrase }): ReactNode {
  const words = target ? (
    <button type="button" onClick={() => select(target)}>
      {text}
    </button>
  ) : (
    <Message text={text} />
  );
  return strong ? <strong>{words}</strong> : words;
}

const PUNCTUATION = /^[.,:;)]+/;

/** A line may break after a button, so the punctuation that follows a link is tied to it. */
function Line({ phrases }: { phrases: readonly Phrase[] }): ReactNode {
  const tiedTo = (place: number): string =>
    (phrases[place]?.target && PUNCTUATION.exec(phrases[place + 1]?.text ?? '')?.[0]) || '';
  return (
    <p>
      {phrases.map((phrase, place) => (
        <span key={place} className={phrase.target && styles.tied}>
          <PhraseText phrase={{ ...phrase, text: phrase.text.slice(tiedTo(place - 1).length) }} />
          {tiedTo(place)}
        </span>
      ))}
    </p>
  );
}

const MOST_NAMED = 3;

function NotChecked({ checks }: { checks: readonly Unchecked[] }): ReactNode {
  const byReason = sort(
    group(checks, ({ reason }) => reason),
    ([, alike]) => -alike.length,
  );
  const brief =
    checks.length <= MOST_NAMED
      ? checks.map(({ check }) => check).join(', ')
      : `${checks.length} kinds of trouble (${byReason[0]![0]}${byReason.length > 1 ? ', …' : ''})`;
  return (
    <details className={styles.unchecked}>
      <summary>Not checked: {brief}</summary>
      <dl>
        {byReason.map(([reason, alike]) => (
          <div key={reason}>
            <dt>{alike.map(({ check }) => check).join(', ')}</dt>
            <dd>{reason}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}

/** A verdict folds where it is taller than six lines, and than this share of the window. */
const SHORT_HEIGHT = 120;
const MOST_SHARE = 0.18;

export function VerdictCard(): ReactNode {
  const verdict = useSnapshot(({ diagnosis }) => diagnosis.verdict);
  const isUnconfirmed = useSnapshot(({ recalled }) => recalled === 'unconfirmed');
  const { runs } = useSnapshot(({ catalog }) => catalog);
  const [measure, { height }] = useSize();
  const [isOpen, setOpen] = useState(false);
  // A narrow page scrolls as a whole, so there the verdict takes nothing from the view.
  const isCramped = useMedia(
    `(width >= 900px) and (height < ${Math.round(height / MOST_SHARE)}px)`,
  );
  if (!verdict) return null;
  const { severity, lines, lastGood, notChecked = [], provisional } = verdict;

  // Without tensors the verdict itself says that nothing was checked.
  const hasTensors = runs.some((run) => run.checkpoints.some(({ tensors }) => tensors.length > 0));
  // Folded, it keeps whole lines: what happened, and where to go back to.
  const leadsBack = (line: Sentence): boolean =>
    lastGood !== undefined &&
    line.some(({ target }) => target?.checkpoint === lastGood && target.against === undefined);
  const kept = lines.filter((line, row) => row === 0 || line === lines.findLast(leadsBack));
  const folds = isCramped && height > SHORT_HEIGHT && kept.length < lines.length;
  const goBack = runs.flatMap((run) =>
    run.checkpoints
      .filter(({ id }) => id === lastGood && !lines.some(leadsBack))
      .map((good): Sentence => [
        { text: 'The last good checkpoint is ' },
        { text: placeName(run, good), target: { checkpoint: good.id } },
        { text: '.' },
      ]),
  );
  const shown = [...(folds && !isOpen ? kept : lines), ...goBack];
  return (
    <section className={styles.card} data-severity={severity} aria-label="Verdict">
      <SeverityIcon
        severity={severity === 'healthy' && (provisional || isUnconfirmed) ? 'note' : severity}
      />
      <div>
        {shown.map((line, row) => (
          <Line key={row} phrases={line} />
        ))}
        {notChecked.length > 0 && !provisional && hasTensors && <NotChecked checks={notChecked} />}
        <div ref={measure} className={styles.gauge} aria-hidden>
          {lines.map((line, row) => (
            <p key={row} data-text={line.map(({ text }) => text).join('')} />
          ))}
        </div>
      </div>
      {folds && (
        <button
          type="button"
          className={styles.fold}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          {isOpen ? 'Less' : 'More'}
        </button>
      )}
      {(provisional || isUnconfirmed) && (
        <Badge tone="plain">{provisional ? 'provisional' : 'unconfirmed'}</Badge>
      )}
    </section>
  );
}
