import type { ReactNode } from 'react';
import { Dialog } from '../kit/overlays';
import { Heading } from '../kit/panels';
import type { Tab } from '../views/tab';
import styles from './dialogs.module.css';
import { TABS } from './tabs';

const EVERYWHERE: Pick<Tab, 'title' | 'keys'> = {
  title: 'Everywhere',
  keys: [
    ['Ctrl K or /', 'Search tensors, nodes and commands'],
    ['1 to 9', 'Switch view'],
    ['← →', 'Previous and next checkpoint'],
    ['Space', 'Play the run'],
    ['[ ]', 'Begin or end a range of steps at this checkpoint'],
    ['↑ ↓ ← →', 'Walk a list or a tree that has the focus'],
    ['Alt ↑ ↓', 'Move a checkpoint in its list'],
    ['Ctrl V', 'Open pasted text'],
    ['?', 'Show this sheet'],
  ],
};

export default function KeysDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div className={styles.body} tabIndex={0}>
        {[EVERYWHERE, ...TABS].map(
          ({ title, keys }) =>
            keys && (
              <section key={title}>
                <Heading title={title} />
                <dl className={styles.keys}>
                  {keys.map(([key, action]) => (
                    <div key={key + action}>
                      <dt>
                        <kbd>{key}</kbd>
                      </dt>
                      <dd>{action}</dd>
                    </div>
                  ))}
                </dl>
              </section>
            ),
        )}
      </div>
    </Dialog>
  );
}
