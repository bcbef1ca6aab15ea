import { ArrowRight, X } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { Change } from '../../../compare/change';
import type { RenameRule } from '../../../model/track';
import { RENAMES } from '../../state/comparison';
import { useParam } from '../../state/params';
import { Button, Input } from '../../kit/controls';
import { Hint } from '../../kit/panels';
import styles from './ChangeInspector.module.css';
import { suggestedRule } from './suggested-rule';

/** The rules in force and a form for one more, filled in with a likely one. */
export function RenameRules({ changes }: { changes: readonly Change[] }): ReactNode {
  const [rules, setRules] = useParam(RENAMES);
  const [typed, setTyped] = useState<RenameRule>();
  const suggested = useMemo(() => suggestedRule(changes, rules), [changes, rules]);
  const draft = typed ?? suggested ?? { from: '', to: '' };
  return (
    <form
      className={styles.rules}
      aria-label="Rename rules"
      onSubmit={(event) => {
        event.preventDefault();
        setRules([...rules, draft]);
        setTyped(undefined);
      }}
    >
      <Hint>Where a name holds the first text, it is read as the second.</Hint>
      {rules.map((rule, at) => (
        <div key={at}>
          <code>{rule.from || '(start)'}</code>
          <ArrowRight size={13} aria-label="becomes" />
          <code>{rule.to || '(nothing)'}</code>
          <Button
            look="quiet"
            aria-label={`Remove the rule for ${rule.from || rule.to}`}
            onClick={() => setRules(rules.toSpliced(at, 1))}
          >
            <X size={14} />
          </Button>
        </div>
      ))}
      <div>
        <Input
          aria-label="In the earlier name"
          placeholder="earlier"
          value={draft.from}
          onChange={({ target }) => setTyped({ ...draft, from: target.value })}
        />
        <ArrowRight size={13} aria-hidden />
        <Input
          aria-label="In the later name"
          placeholder="later"
          value={draft.to}
          onChange={({ target }) => setTyped({ ...draft, to: target.value })}
        />
        <Button type="submit" disabled={draft.from === draft.to}>
          Add rule
        </Button>
      </div>
    </form>
  );
}
