import { useState, type ReactNode } from 'react';
import type { Phrase } from '../../model/finding';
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

/** A verdict folds where it is taller than six lines, and than this share of the window. */
const SHORT_HEIGHT = 120;
const MOST_SHARE = 0.18;

export function VerdictCard(): ReactNode {
  const verdict = useSnapshot(({ diagnosis }) => diagnosis.verdict);
  const [measure, { height }] = useSize();
  const [isOpen, setOpen] = useState(false);
  // A narrow page scrolls as a whole, so there the verdict takes nothing from the view.
  const isCramped = useMedia(
    `(width >= 900px) and (height < ${Math.round(height / MOST_SHARE)}px)`,
  );
  const folds = isCramped && height > SHORT_HEIGHT;
  if (!verdict) return null;
  return (
    <section className={styles.card} data-severity={verdict.severity} aria-label="Verdict">
      <SeverityIcon severity={verdict.severity} />
      <div data-folded={folds && !isOpen}>
        <div ref={measure}>
          {verdict.lines.map((line, row) => (
            <Line key={row} phrases={line} />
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
      {verdict.provisional && <Badge tone="plain">provisional</Badge>}
    </section>
  );
}
