import { sum } from 'd3';
import type { ReactNode } from 'react';
import { ofKind, type Change } from '../../../compare/change';
import { compressionOf } from '../../../model/records';
import { byteSizeOf } from '../../../model/tensor';
import { formatBytes, formatCount, formatShare, plural } from '../../../model/wording';
import { Card } from '../../kit/cards';
import { Facts } from '../../kit/panels';
import { SeverityIcon } from '../../kit/SeverityIcon';
import styles from './lineage.module.css';
import { shortName, type RestoreChain, type Version } from './versions';

const MAX_DATE_SECONDS = 8.64e12;
const NAMED_LINKS = 8;

function chainSentence({ versions, end }: RestoreChain): string {
  const [start = '', ...links] = versions.map(({ id }) => shortName(id));
  const wanted = links.at(-1) ?? start;
  const named = links.length > NAMED_LINKS ? `${links[0]} to ${wanted}` : links.join(', ');
  const deltas = `${plural(links.length, 'delta')} (${named})`;
  if (end === 'circular') return `${wanted} cannot be restored: its deltas lead round in a circle.`;
  if (links.length === 0) {
    if (end === 'whole') return `${wanted} is a full checkpoint, and restores by itself.`;
    return end === 'evicted'
      ? `${wanted} was evicted, and cannot be restored.`
      : `No open delta leads to ${wanted}.`;
  }
  if (end === 'evicted')
    return `${wanted} cannot be restored: its chain is broken at ${start}, which was evicted.`;
  const source =
    end === 'whole' ? `the full checkpoint ${start}` : `${start}, which no open file describes,`;
  return `To restore ${wanted}, load ${source} and apply ${deltas}.`;
}

function timeOf(seconds: number): string {
  if (seconds === 0) return 'unknown';
  return Math.abs(seconds) < MAX_DATE_SECONDS
    ? `${new Date(seconds * 1000).toISOString().slice(0, -5).replace('T', ' ')} UTC`
    : String(seconds);
}

interface VersionCardProps {
  readonly version: Version;
  readonly chain: RestoreChain;
  readonly measured: readonly Change[] | undefined;
}

export function VersionCard({ version, chain, measured }: VersionCardProps): ReactNode {
  const { entry, arrivals } = version;
  const moved = measured && ofKind(measured, 'changed', 'added', 'reshaped');
  const isPending = measured?.some(({ kind }) => kind === 'pending');
  return (
    <Card title={`Version ${version.id}`}>
      <p className={styles.sentence}>
        <SeverityIcon
          severity={chain.end === 'whole' ? 'healthy' : chain.end === 'open' ? 'note' : 'error'}
        />
        {chainSentence(chain)}
      </p>
      <div className={styles.facts}>
        {entry && (
          <Facts
            rows={[
              ['saved', timeOf(Number(entry.timestampSeconds))],
              ['full size, recorded', `${formatCount(entry.fullBytes)} B`],
              ['tensors named', formatCount(entry.tensorNames.length)],
              entry.tags.length > 0 && ['tags', entry.tags.join(', ')],
            ]}
          />
        )}
        {arrivals.map((delta, index) => {
          const ratio = compressionOf(delta, entry);
          return (
            <Facts
              key={index}
              rows={[
                [
                  `delta from ${shortName(String(delta.fromVersion))}, recorded`,
                  `${formatCount(delta.deltaBytes)} B`,
                ],
                [
                  'compression ratio, recorded',
                  ratio === undefined ? 'unknown' : formatShare(ratio),
                ],
                ['changed, recorded', plural(delta.changedTensors.length, 'tensor')],
                index === 0 &&
                  moved && [
                    'changed, measured',
                    isPending
                      ? '…'
                      : `${plural(moved.length, 'tensor')}, ${formatBytes(sum(moved, ({ after }) => after && byteSizeOf(after)))}`,
                  ],
              ]}
            />
          );
        })}
      </div>
    </Card>
  );
}
