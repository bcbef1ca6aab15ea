import { create } from 'zustand';

export interface Notice {
  readonly tone: 'error' | 'warning' | 'plain';
  readonly text: string;
}

const PLAIN_NOTICE_MS = 4000;

export const useNotices = create<{ notices: readonly Notice[] }>(() => ({ notices: [] }));

export function dismiss(text: string): void {
  useNotices.setState(({ notices }) => ({
    notices: notices.filter((notice) => notice.text !== text),
  }));
}

/** A plain notice leaves by itself; the others stay until they are dismissed. */
export function notify(tone: Notice['tone'], text: string): void {
  dismiss(text);
  useNotices.setState(({ notices }) => ({ notices: [...notices, { tone, text }] }));
  if (tone === 'plain') setTimeout(() => dismiss(text), PLAIN_NOTICE_MS);
}
