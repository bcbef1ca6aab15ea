import { useSyncExternalStore } from 'react';

const TOKENS = [
  'panel',
  'stage',
  'raised',
  'hover',
  'line',
  'lineStrong',
  'text',
  'muted',
  'accent',
  'onAccent',
  'selected',
  'good',
  'warning',
  'error',
  'nan',
  'nanText',
  'nanWash',
  'sans',
  'mono',
] as const;

/** The variables of `theme.css`, for canvases. */
export type Palette = Readonly<Record<(typeof TOKENS)[number], string>> & {
  readonly dark: boolean;
};

const DARK = '(prefers-color-scheme: dark)';

let scheme: MediaQueryList | undefined;
let palette: Palette | undefined;

export function readPalette(): Palette {
  const dark = (scheme ??= matchMedia(DARK)).matches;
  if (palette?.dark === dark) return palette;
  const style = getComputedStyle(document.documentElement);
  const entries = TOKENS.map((token) => {
    const variable = `--${token.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}`;
    return [token, style.getPropertyValue(variable).trim()];
  });
  palette = { ...Object.fromEntries(entries), dark } as Palette;
  return palette;
}

function subscribe(onChange: () => void): () => void {
  const controller = new AbortController();
  function renew(): void {
    palette = undefined;
    onChange();
  }
  matchMedia(DARK).addEventListener('change', onChange, controller);
  // Text drawn before its font arrived must be drawn again.
  document.fonts.addEventListener('loadingdone', renew, controller);
  return () => controller.abort();
}

/** A new object whenever canvases should be painted afresh. */
export const usePalette = (): Palette => useSyncExternalStore(subscribe, readPalette);

export const prefersReducedMotion = (): boolean =>
  matchMedia('(prefers-reduced-motion: reduce)').matches;
