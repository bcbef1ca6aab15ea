import type { ReactNode } from 'react';
import { formatBytes } from '../../../../model/wording';
import { Button } from '../../../kit/controls';
import { Badge } from '../../../kit/panels';
import styles from './PictureStatus.module.css';
import type { Pictures } from './use-pictures';

const QUALITIES = [
  ['sampled', 'Sampled', 'Only some values were read: a NaN or an outlier may be missing.'],
  ['stored', 'Overview', 'A stored picture of the largest magnitudes. It shows every NaN and Inf.'],
] as const;

/** Says how far the pictures can be trusted, and nothing once they are exact. */
export function PictureStatus({ pictures, isStale, allow }: Pictures): ReactNode {
  const quality = QUALITIES.find(([name]) => pictures.some((picture) => picture.quality === name));
  const askBytes = pictures.reduce((bytes, picture) => bytes + (picture.askBytes ?? 0), 0);
  const isReading = isStale || pictures.some(({ progress }) => progress !== undefined);
  const done = isStale ? 0 : pictures.reduce((sum, { progress = 1 }) => sum + progress, 0);
  return (
    <span className={styles.status}>
      {isReading && (
        <span className={styles.reading}>
          Reading
          <progress aria-label="Exact picture" value={done} max={pictures.length} />
        </span>
      )}
      {quality && (
        <span title={quality[2]}>
          <Badge tone={quality[0] === 'sampled' ? 'warning' : 'plain'}>{quality[1]}</Badge>
        </span>
      )}
      {askBytes > 0 && !isStale && (
        <Button look="link" onClick={allow}>
          Fetch {formatBytes(askBytes)} for the exact picture
        </Button>
      )}
    </span>
  );
}
