import { useState, type ComponentProps, type ReactNode } from 'react';
import { Input } from '../../../kit/controls';

interface FieldProps extends Omit<ComponentProps<typeof Input>, 'value' | 'onChange'> {
  readonly value: string;
  /** Returns whether it took the text. */
  readonly onCommit: (text: string) => boolean;
}

/** A field whose text counts on Enter or on leaving it. Refused text stays, marked, to be mended. */
export function TypedField({ value, onCommit, ...rest }: FieldProps): ReactNode {
  const [draft, setDraft] = useState<{ text: string; of: string; isRefused: boolean } | null>(null);
  const current = draft?.of === value ? draft : null;
  const commit = (): void =>
    setDraft(!current || onCommit(current.text.trim()) ? null : { ...current, isRefused: true });
  return (
    <Input
      {...rest}
      value={current?.text ?? value}
      aria-invalid={current?.isRefused ?? false}
      onChange={({ target }) => setDraft({ text: target.value, of: value, isRefused: false })}
      onBlur={commit}
      onKeyDown={({ key }) => (key === 'Enter' ? commit() : key === 'Escape' && setDraft(null))}
    />
  );
}
