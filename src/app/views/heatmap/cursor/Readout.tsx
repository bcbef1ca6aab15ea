import { useEffect, useState, type ReactNode } from 'react';
import { costOf } from '../../../../measure/tiles/cost';
import { exactText, indexText } from '../../../../measure/tiles/value-text';
import { hasValues, type Tensor } from '../../../../model/tensor';
import { useJob } from '../../../state/use-job';
import { Facts, Hint } from '../../../kit/panels';
import styles from './Cards.module.css';
import type { Index } from './use-cursor';

/** A tensor in a heatmap. Titles tell several apart. */
export interface Subject {
  readonly tensor: Tensor;
  readonly title?: string;
  readonly detail?: string;
}

/** A moving pointer would send a request for each pixel that it passes. */
const REMOTE_REST_MS = 120;

const precisionOf = ({ dtype, differenceIn }: Tensor): string => differenceIn ?? dtype;

/** The exact values at an index. */
export function Readout({
  subjects,
  index,
}: {
  subjects: readonly Subject[];
  index: Index;
}): ReactNode {
  const readable = subjects.filter(({ tensor }) => hasValues(tensor));
  const tensors = readable.map(({ tensor }) => tensor);
  const key = JSON.stringify([index, tensors.map(({ id }) => id)]);
  const isRemote = tensors.some((tensor) => costOf(tensor).remoteBytes > 0);
  const [restedKey, setRestedKey] = useState('');
  useEffect(() => {
    const timer = isRemote ? setTimeout(() => setRestedKey(key), REMOTE_REST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [key, isRemote]);
  const isDue = tensors.length > 0 && (!isRemote || restedKey === key);
  const { value, latest, error } = useJob(
    'heatmap.values',
    key,
    isDue ? { tensors, index } : null,
    'instant',
  );
  // A local answer is moments away, so the one before stays, under its own index.
  const answer = isRemote ? value : latest;

  function valueAt(place: number): ReactNode {
    const exact = answer?.values[place];
    return (
      <strong data-nan={Number.isNaN(exact)}>
        {exact === undefined ? '…' : exactText(exact, precisionOf(tensors[place]!))}
      </strong>
    );
  }
  return (
    <>
      <p className={styles.readout}>
        <span>{index.length > 0 ? indexText(answer?.index ?? index) : 'value'}</span>{' '}
        {subjects.length === 1 && readable.length === 1 && valueAt(0)}
      </p>
      {subjects.length > 1 && (
        <Facts rows={readable.map(({ title }, place) => [title, valueAt(place)])} />
      )}
      {error && <Hint>{error.message}</Hint>}
    </>
  );
}
