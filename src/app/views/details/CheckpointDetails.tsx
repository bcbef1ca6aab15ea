import { useDeferredValue, useEffect, useMemo, useRef, type ReactNode } from 'react';
import { stepWord } from '../../../compare/places';
import { formatBytes, formatCount, formatValue } from '../../../model/wording';
import { useSelection } from '../../state/selection';
import { Input } from '../../kit/controls';
import { Facts, Hint, Section } from '../../kit/panels';
import { matcherOf } from '../../kit/tensor-names';
import { DetailTree } from './DetailTree';
import { entriesOf, findEntries, MAX_MATCHES } from './entries';
import { useDetailQuery } from './query';

/** What the selected checkpoint is, and all in it that is not a tensor. */
export default function CheckpointDetails(): ReactNode {
  const { checkpoint } = useSelection();
  const { format, files, bytes, step, loss, details } = checkpoint;
  const { typed, visits } = useDetailQuery();
  const field = useRef<HTMLInputElement>(null);
  const seen = useRef(visits);
  useEffect(() => {
    if (visits !== seen.current) field.current?.scrollIntoView({ block: 'start' });
  }, [visits]);
  const query = useDeferredValue(typed.trim());
  const entries = useMemo(
    () => (query ? findEntries(details, matcherOf(query)) : entriesOf(details)),
    [details, query],
  );
  return (
    <>
      <Section title="Checkpoint">
        <Facts
          rows={[
            files.length === 1 ? ['file', files[0]] : ['files', formatCount(files.length)],
            ['format', format],
            bytes > 0 && ['size', formatBytes(bytes)],
            step !== null && [stepWord(checkpoint), formatCount(step)],
            loss !== null && ['loss', formatValue(loss, 6)],
          ]}
        />
      </Section>
      {details.size > 0 && (
        <Section title="Other values">
          <Input
            ref={field}
            type="search"
            aria-label="Search other values"
            placeholder="Search keys and values"
            value={typed}
            onChange={(event) => useDetailQuery.setState({ typed: event.target.value })}
          />
          <DetailTree entries={entries} />
          {entries.length === 0 && <Hint>No key or value matches.</Hint>}
          {query && entries.length === MAX_MATCHES && (
            <Hint>These are the first {MAX_MATCHES} matches.</Hint>
          )}
        </Section>
      )}
    </>
  );
}
