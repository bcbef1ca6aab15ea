// The app as a page of its own, whose address and title follow what it shows.
import type { Backend } from '../backend/backend';
import { httpTransport } from '../backend/http-transport';
import { SECRET } from '../backend/routes';
import { localBackend, servedBackend } from '../backend/worker-backend';
import { hasFullVerdict, isEmpty, type Snapshot } from '../engine/snapshot';
import type { InputFile } from '../model/origin';
import { mount } from './mount';
import { openLink, settleView } from './shell/landing';
import { preload } from './shell/preload';
import { followAddress } from './state/link';
import { mark, type Mark } from './state/marks';
import { openInputs, reportFailure } from './state/opening';
import { presetView } from './state/sharing';
import { notebookFrame, siteSetting } from './state/sharing-address';
import { followFindingsInTitle } from './state/title';
import { startWorker } from './state/web-workers';

const backend = siteSetting('served') ? commandBackend() : localBackend(startWorker);
const root = document.getElementById('root') as HTMLElement;
const notebookFiles = notebookFrame()?.dataset.ckptscopeInputs;
if (notebookFiles === undefined) startAsPage();
else {
  // A notebook's frame has no address to follow.
  mount(root, { backend });
  openInputs(JSON.parse(notebookFiles) as InputFile[]).catch(reportFailure);
}

function startAsPage(): void {
  presetView();
  mount(root, { backend, view: location.hash.slice(1) });
  followAddress(() => settleView({ tellStale: true }));
  followFindingsInTitle();
  backend.subscribe(marking('scanned', ({ complete }) => complete));
  backend.subscribe(
    marking('recalled', (now) => now.recalled !== undefined && hasFullVerdict(now)),
  );
  openLink().catch(reportFailure);
  addEventListener('load', preload);
}

/** The secret leaves the address at once, so that nothing copied from there holds it. */
function commandBackend(): Backend {
  const url = new URL(location.href);
  const secret = url.searchParams.get(SECRET);
  url.searchParams.delete(SECRET);
  if (secret !== null) history.replaceState(null, '', url);
  mark('opened');
  return servedBackend(startWorker, httpTransport(new URL('./', url).href, secret));
}

/** Marks once for each set of checkpoints. */
function marking(name: Mark, isDue: (now: Snapshot) => boolean): (now: Snapshot) => void {
  let marked = backend.snapshot.tracks;
  return (snapshot) => {
    if (!isDue(snapshot) || snapshot.tracks === marked || isEmpty(snapshot)) return;
    marked = snapshot.tracks;
    mark(name);
  };
}
