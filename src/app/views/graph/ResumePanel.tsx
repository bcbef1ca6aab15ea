import type { ReactNode } from 'react';
import type { Need, Resume } from '../../../graph/analysis/resume';
import { formatBytes, formatCount } from '../../../model/wording';
import { useParam } from '../../state/params';
import { Button } from '../../kit/controls';
import { Facts, Hint, Section } from '../../kit/panels';
import type { Look } from './brush';
import styles from './GraphInspector.module.css';
import { Rows } from './links';
import { PAINT } from './params';

const SUMMARIES: Record<Resume['status'], string> = {
  finished: 'Nothing remains to run.',
  resumable: 'The computation can resume from this checkpoint.',
  blocked: 'It cannot resume from this checkpoint alone.',
  unknown: 'What remained to run is not known, so more may be needed than is listed here.',
};

function summaryOf({ status, misfit, nonFinite }: Resume): string {
  if (misfit !== null) return 'It cannot resume: the failed node would get the same inputs again.';
  if (status === 'resumable' && nonFinite.length > 0)
    return 'It can resume from this checkpoint only once the cause of the non-finite values is mended.';
  return SUMMARIES[status];
}

export function ResumePanel({ look, resume }: { look: Look; resume: Resume }): ReactNode {
  const [paint, setPaint] = useParam(PAINT);
  const lists: [string, readonly (Need | number)[]][] = [
    ['ready to run', resume.ready],
    ['stored values needed', resume.needed],
    ['needed but missing', resume.missing],
    ['needed but not finite', resume.nonFinite],
    ['must run again', resume.rerun],
    ['must come from elsewhere', resume.blockers],
  ];
  const toggle = resume.status !== 'finished' && (
    <Button look="link" onClick={() => setPaint(paint === 'resume' ? 'state' : 'resume')}>
      {paint === 'resume' ? 'Show states' : 'Show on the graph'}
    </Button>
  );
  return (
    <Section title="Resuming" aside={toggle}>
      <Hint>{summaryOf(resume)}</Hint>
      <div>
        {lists.map(
          ([title, items]) =>
            items.length > 0 && (
              <details key={title} className={styles.list}>
                <summary>
                  {title} <code>{formatCount(items.length)}</code>
                </summary>
                <Rows
                  look={look}
                  items={items}
                  rowOf={(item) => (typeof item === 'number' ? { node: item } : item)}
                />
              </details>
            ),
        )}
        <Facts
          rows={[!resume.openEnded && ['no longer needed', formatBytes(resume.unneededBytes)]]}
        />
      </div>
    </Section>
  );
}
