import type { ReactNode } from 'react';
import type { Compilation } from '../../../model/records';
import { formatValue, naturalOrder, plural } from '../../../model/wording';
import { Card, CardTable } from '../../kit/cards';
import { Facts, Hint } from '../../kit/panels';
import styles from './compile.module.css';

export function TapeCard({ tape }: Pick<Compilation, 'tape'>): ReactNode {
  if (tape === 'locked') {
    return (
      <Card title="Tape">
        <Hint>
          The tape was locked when this result was printed, so it is not in the file. Drop the
          lock's guard before printing.
        </Hint>
      </Card>
    );
  }
  const { operations, gradients, poisoned } = tape;
  const outputs = new Set(operations.map(({ output }) => output));
  const leaves = [...gradients]
    .filter(([name]) => !outputs.has(name))
    .sort(([a], [b]) => naturalOrder(a, b));
  return (
    <Card title="Tape" aside={plural(operations.length, 'operation')}>
      {poisoned && (
        <Hint>
          Its lock is poisoned: a thread panicked while it held the tape, which may be incomplete.
        </Hint>
      )}
      {operations.length > 0 && (
        <CardTable>
          <thead>
            <tr>
              <th>operation</th>
              <th>gradient function</th>
              <th data-number>forward</th>
              <th data-number>gradient</th>
            </tr>
          </thead>
          <tbody>
            {operations.map(({ name, inputs, output, forward, gradientFunction }, index) => (
              <tr key={index} className={styles.row}>
                <th scope="row">
                  {index + 1}. {name} <code>{`${inputs.join(', ')} → ${output}`}</code>
                </th>
                <td>
                  <code>{gradientFunction}</code>
                </td>
                <td data-number>{formatValue(forward)}</td>
                <td data-number>{formatValue(gradients.get(output))}</td>
              </tr>
            ))}
          </tbody>
        </CardTable>
      )}
      {leaves.length > 0 && (
        <Facts
          rows={leaves.map(([name, gradient]) => [`gradient of ${name}`, formatValue(gradient)])}
        />
      )}
    </Card>
  );
}
