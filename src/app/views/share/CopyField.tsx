import { Check, Copy } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { Button, Input } from '../../kit/controls';
import styles from './share.module.css';

interface CopyFieldProps {
  /** What it is, in lower case: `link`. */
  readonly name: string;
  readonly text: string;
  readonly primary?: boolean;
}

export function CopyField({ name, text, primary = false }: CopyFieldProps): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState<'copied' | 'selected'>();

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('copied');
    } catch {
      // A page on plain HTTP has no clipboard.
      field.current?.focus();
      setOutcome('selected');
    }
  }

  return (
    <>
      <div className={styles.row}>
        <Input
          ref={field}
          aria-label={`The ${name}`}
          readOnly
          value={text}
          onFocus={(event) => event.target.select()}
        />
        <Button look={primary ? 'primary' : 'plain'} onClick={() => void copy()}>
          {outcome === 'copied' ? <Check size={14} /> : <Copy size={14} />}
          Copy {name}
        </Button>
      </div>
      <p role="status" className={outcome === 'selected' ? styles.muted : 'visually-hidden'}>
        {outcome === 'copied' && `The ${name} is copied.`}
        {outcome === 'selected' &&
          `The browser would not copy the ${name}. It is selected: press Ctrl+C.`}
      </p>
    </>
  );
}
