import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import './kit/theme.css';
import { createRoot } from 'react-dom/client';
import { followAddress } from './state/link';
import { mark } from './state/marks';
import { reportFailure } from './state/opening';
import { session } from './state/session';
import { presetView } from './state/sharing';
import { App } from './shell/App';
import { followSession, openLink, settleView } from './shell/landing';
import { preload } from './shell/preload';

presetView();
followAddress(() => settleView({ tellStale: true }));
followSession();
session.subscribe(markScanned());

createRoot(document.getElementById('root') as HTMLElement).render(<App />);
openLink().catch(reportFailure);
addEventListener('load', preload);

function markScanned(): Parameters<typeof session.subscribe>[0] {
  let marked = session.snapshot.tracks;
  return ({ complete, tracks, inputs }) => {
    if (!complete || tracks === marked || inputs.length === 0) return;
    marked = tracks;
    mark('scanned');
  };
}
