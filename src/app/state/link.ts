// Keeps the address's fragment and the view state in step, so that reload, Back and copying work.
import { notify } from './notices';
import { useViewState } from './params';
import { CHECKPOINT, NODE, TAB, TENSOR } from './selection';

const LINK_VERSION = '1';
/** Files carried in the link itself. They are no part of the view. */
const DATA = 'data';
/** Browsers throttle pages that write their history too often. */
const WRITE_DELAY_MS = 120;
/** Moves closer together than this, as in scrubbing, make one step of Back. */
const SAME_GESTURE_MS = 400;

const PLACE = [TAB, CHECKPOINT, TENSOR, NODE].map((param) => param.name);

/** Going in and out of these is a step of Back too, though they are absent at first. */
const LEVELS = ['map-zoom'];

const addressParams = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

/** The view as a fragment, without its `#`. */
export function viewFragment(): string {
  const { texts } = useViewState.getState();
  return texts.size === 0 ? '' : new URLSearchParams([['v', LINK_VERSION], ...texts]).toString();
}

/** Shows the view that a fragment, without its `#`, describes. */
export function applyFragment(fragment: string): void {
  const texts = new Map(new URLSearchParams(fragment));
  if ((texts.get('v') ?? LINK_VERSION) !== LINK_VERSION) {
    notify('warning', 'This link is from a newer ckptscope, so parts of its view may be missing.');
  }
  texts.delete('v');
  texts.delete(DATA);
  useViewState.setState({ texts, steered: texts.size > 0 });
}

function writeAddress(method: 'pushState' | 'replaceState'): void {
  const data = addressParams().get(DATA);
  const parts = [
    viewFragment(),
    data === null ? '' : new URLSearchParams({ [DATA]: data }).toString(),
  ];
  const url = new URL(location.href);
  url.hash = parts.filter(Boolean).join('&');
  if (url.href !== location.href) history[method](history.state, '', url);
}

/** Calls `onNavigate` after Back, Forward or an edit of the address. */
export function followAddress(onNavigate: () => void): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let lastMoveMs = -Infinity;
  let isNavigating = false;

  useViewState.subscribe(({ texts, steered }, previous) => {
    const differs = (name: string): boolean => texts.get(name) !== previous.texts.get(name);
    const hasMoved =
      PLACE.some((name) => previous.texts.has(name) && differs(name)) || LEVELS.some(differs);
    if (hasMoved && steered && !isNavigating) {
      if (performance.now() - lastMoveMs > SAME_GESTURE_MS) writeAddress('pushState');
      lastMoveMs = performance.now();
    }
    timer ??= setTimeout(() => {
      timer = undefined;
      writeAddress('replaceState');
    }, WRITE_DELAY_MS);
  });

  addEventListener('hashchange', ({ oldURL, newURL }) => {
    const [before, after] = [oldURL, newURL].map((url) =>
      new URLSearchParams(new URL(url).hash.slice(1)).get(DATA),
    );
    // Another link with files of its own was pasted into this tab.
    if (after !== null && after !== before) location.reload();
  });

  addEventListener('popstate', () => {
    isNavigating = true;
    lastMoveMs = -Infinity;
    applyFragment(location.hash.slice(1));
    onNavigate();
    isNavigating = false;
  });
}
