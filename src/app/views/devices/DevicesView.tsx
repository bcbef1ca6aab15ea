import { groups, sum } from 'd3';
import { useMemo, type ReactNode } from 'react';
import { formatCount, plural } from '../../../model/wording';
import { select, useSelection } from '../../state/selection';
import { Card, CardTable, Sheet } from '../../kit/cards';
import { Button } from '../../kit/controls';
import { Hint, Placeholder } from '../../kit/panels';
import { Toolbar } from '../../kit/Toolbar';
import { Cluster, Legend } from './Cluster';
import { Holdings } from './Holdings';
import { everyoneIn, nounOf, rollsOf, type Roll } from './membership';

const NAMED = 4;
const NUMBERED = 8;

/** Those of one node go together: `rack 1, node 0, devices 2, 3`. */
function listed(names: ReadonlySet<string>): string {
  const kinds = groups(names, (name) => name.slice(0, name.lastIndexOf(' ')));
  const texts = kinds.slice(0, NAMED).map(([stem, own]) => {
    const numbers = own.slice(0, NUMBERED).map((name) => name.slice(stem.length + 1));
    const more = own.length > NUMBERED ? ` and ${formatCount(own.length - NUMBERED)} more` : '';
    return `${stem}${own.length > 1 ? 's' : ''} ${numbers.join(', ')}${more}`;
  });
  const rest = sum(kinds.slice(NAMED), ([, own]) => own.length);
  return texts.join('; ') + (rest > 0 ? `; and ${plural(rest, 'other')}` : '') || '–';
}

function Changes({ rolls, current }: { rolls: readonly Roll[]; current: Roll }): ReactNode {
  const changes = rolls.filter(
    ({ joined, dropped }, index) => index === 0 || joined.size + dropped.size > 0,
  );
  return (
    <Card title="Joined and dropped out">
      <CardTable>
        <thead>
          <tr>
            <th>checkpoint</th>
            <th data-number>writers</th>
            <th>joined</th>
            <th>dropped out</th>
          </tr>
        </thead>
        <tbody>
          {changes.map(({ checkpoint: { id, step, label }, members, joined, dropped }) => (
            <tr key={id} data-selected={id === current.checkpoint.id || undefined}>
              <th scope="row">
                <Button look="link" onClick={() => select({ checkpoint: id })}>
                  {step === null ? label : `step\u00a0${formatCount(step)}`}
                </Button>
              </th>
              <td data-number>{formatCount(members.size)}</td>
              <td>{listed(joined)}</td>
              <td>{listed(dropped)}</td>
            </tr>
          ))}
        </tbody>
      </CardTable>
    </Card>
  );
}

export default function DevicesView(): ReactNode {
  const { run, checkpoint, tensor } = useSelection();
  const rolls = useMemo(() => rollsOf(run.checkpoints), [run]);
  const everyone = useMemo(() => everyoneIn(rolls), [rolls]);
  const roll = rolls.find((each) => each.checkpoint === checkpoint);
  const { writers } = checkpoint;
  if (!roll || !writers)
    return (
      <Placeholder title="This checkpoint does not say who wrote it">
        Others in its run do.
      </Placeholder>
    );
  const hosts = writers.kind === 'ranks' ? writers.hosts : undefined;
  const hasChanges = rolls.some(({ joined, dropped }) => joined.size + dropped.size > 0);
  const title =
    plural(roll.members.size, nounOf(writers)) +
    (hosts ? ` on ${plural(hosts.length, 'host')}` : '');
  const isSteady = rolls.length > 1 && !hasChanges;
  return (
    <Sheet>
      <Toolbar>
        <Legend everyone={everyone} roll={roll} />
      </Toolbar>
      <Card
        title={title}
        aside={isSteady && `the same in all ${formatCount(rolls.length)} checkpoints`}
      >
        {everyone.length === 0 ? (
          <Hint>The list of devices is empty.</Hint>
        ) : (
          <Cluster everyone={everyone} roll={roll} />
        )}
      </Card>
      {writers.kind === 'ranks' && (hosts || nounOf(writers) === 'rank') && (
        <Holdings
          checkpoint={checkpoint}
          ranks={hosts ?? writers.ranks}
          noun={hosts ? 'host' : 'rank'}
          tensor={tensor}
        />
      )}
      {hasChanges && <Changes rolls={rolls} current={roll} />}
    </Sheet>
  );
}
