import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { showTab, useOptionalSelection } from '../state/selection';
import { useSnapshot } from '../state/session';
import { Boundary } from '../kit/Boundary';
import { Placeholder } from '../kit/panels';
import { ToolbarSlot } from '../kit/Toolbar';
import { useKeys } from '../kit/use-keys';
import type { Tab } from '../views/tab';
import styles from './Stage.module.css';
import { availableTabs } from './tabs';
import { VerdictCard } from './VerdictCard';

function onTabKey(event: KeyboardEvent<HTMLElement>): void {
  const { previousElementSibling, nextElementSibling } = event.currentTarget;
  if (event.key !== 'ArrowLeft' && event.key !== 'ArrowRight') return;
  event.preventDefault();
  const neighbour = event.key === 'ArrowLeft' ? previousElementSibling : nextElementSibling;
  if (!(neighbour instanceof HTMLElement)) return;
  neighbour.focus();
  neighbour.click();
}

/** The middle of the page: the tabs, the verdict and the current view. */
export function Stage({ tab, lead }: { tab: Tab | undefined; lead?: ReactNode }): ReactNode {
  const catalog = useSnapshot((snapshot) => snapshot.catalog);
  const selection = useOptionalSelection();
  const [toolbar, setToolbar] = useState<HTMLElement | null>(null);
  const tabs = availableTabs(selection, catalog);
  useKeys(Object.fromEntries(tabs.map(({ id }, index) => [index + 1, () => showTab(id)])));
  return (
    <div className={styles.stage}>
      <div className={styles.bar}>
        <div className={styles.places}>
          {lead}
          <div className={styles.tabs} role="tablist" aria-label="Views">
            {tabs.map(({ id, title }) => (
              <button
                key={id}
                type="button"
                role="tab"
                aria-selected={id === tab?.id}
                tabIndex={id === tab?.id ? 0 : -1}
                onClick={() => showTab(id)}
                onKeyDown={onTabKey}
              >
                {title}
              </button>
            ))}
          </div>
        </div>
        <div ref={setToolbar} className={styles.toolbar} />
      </div>
      <VerdictCard />
      <div className={styles.view} role="tabpanel" aria-label={tab?.title ?? 'View'}>
        <Boundary
          key={tab?.id}
          resetKeys={[selection]}
          loading={<Placeholder state="loading" title="Loading…" />}
        >
          <ToolbarSlot value={toolbar}>
            {tab ? (
              <tab.View />
            ) : (
              <Placeholder title="This checkpoint holds no tensors">
                Its other values are in the inspector.
              </Placeholder>
            )}
          </ToolbarSlot>
        </Boundary>
      </div>
    </div>
  );
}
