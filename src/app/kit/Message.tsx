import type { ReactNode } from 'react';
import { isSinglePage } from '../state/sharing-address';

/** No manual lies beside a page that is one file. */
export const hasManual = (): boolean => !isSinglePage();

export const manualUrl = (page: string): string => `docs/${page}.html`;

/** One of our messages, with its mentions of the manual's pages as links. */
export function Message({ text }: { text: string }): ReactNode {
  if (!hasManual()) return text;
  return text.split(/\bdocs\/([a-z/]+)\.md\b/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <a key={index} href={manualUrl(part)} target="_blank" rel="noreferrer">
        docs/{part}.md
      </a>
    ),
  );
}
