import type { ReactNode } from 'react';

export const manualUrl = (page: string): string => `docs/${page}.html`;

/** One of our messages, with its mentions of the manual's pages as links. */
export function Message({ text }: { text: string }): ReactNode {
  // No manual lies beside a page that is one file.
  if (location.protocol === 'file:') return text;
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
