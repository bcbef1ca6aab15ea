import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { openUrls, useResolving } from '../../state/sharing';
import { giveHubToken } from '../../state/web-workers';
import { Button, Input } from '../../kit/controls';
import { Dialog } from '../../kit/overlays';
import styles from './share.module.css';

const KINDS = [
  ['A file or a summary', 'https://…/model.safetensors'],
  ['A shard index', 'https://…/model.safetensors.index.json'],
  ['Hugging Face', 'huggingface.co/OWNER/REPO'],
  ['GitHub', 'github.com/OWNER/REPO/blob/…'],
];

const HUB_ADDRESS = /^https?:\/\/((www\.)?huggingface|hf)\.co\//;

/** People leave the scheme out, and mean a host by what comes first. */
function addressesIn(text: string): string[] {
  return text
    .split(/\s*\n\s*|\s+(?=https?:\/\/)/)
    .map((line) => line.trim())
    .filter(Boolean)
    .map((line) => {
      if (/^[a-z\d]+:\/\/|^\.{0,2}\//i.test(line)) return line;
      return /^(localhost|127\.0\.0\.1)\b/.test(line) ? `http://${line}` : `https://${line}`;
    });
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export default function OpenUrlDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [text, setText] = useState('');
  const [token, setToken] = useState('');
  const [failures, setFailures] = useState<readonly string[]>([]);
  const cancel = useResolving((state) => state.cancel);
  const field = useRef<HTMLTextAreaElement>(null);
  useEffect(() => field.current?.focus(), []);
  const addresses = addressesIn(text);
  const namesHub = addresses.some((address) => HUB_ADDRESS.test(address));

  async function open(): Promise<void> {
    if (cancel || addresses.length === 0) return;
    const found: string[] = [];
    setFailures([]);
    if (namesHub && token) await giveHubToken(token);
    await openUrls(addresses, { onFailure: (message) => found.push(message) });
    if (found.length === 0) onClose();
    else setFailures(found);
  }

  return (
    <Dialog
      title="Open URL"
      onClose={() => {
        cancel?.();
        onClose();
      }}
    >
      <form
        className={styles.stack}
        onSubmit={(event) => {
          event.preventDefault();
          void open();
        }}
      >
        <textarea
          ref={field}
          className={styles.addresses}
          aria-label="Addresses, one on each line"
          placeholder="One address on each line"
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={submitOnEnter}
        />
        {namesHub && (
          <label className={styles.token} htmlFor="hub-token">
            Hugging Face token, for a private or gated repository
            <Input
              id="hub-token"
              type="password"
              value={token}
              onChange={({ target }) => setToken(target.value)}
            />
            <span className={styles.caution}>
              It goes to huggingface.co alone, and is forgotten with this page.
            </span>
          </label>
        )}
        {failures.map((failure) => (
          <p key={failure} className={styles.failure} role="alert">
            {failure}
          </p>
        ))}
        <dl className={styles.kinds}>
          {KINDS.map(([kind, example]) => (
            <div key={kind}>
              <dt>{kind}</dt>
              <dd>
                <code>{example}</code>
              </dd>
            </div>
          ))}
        </dl>
        <div className={styles.row}>
          <p className={styles.muted} role="status">
            {cancel
              ? 'Asking the host…'
              : 'Files stay where they are. Only what you look at is fetched.'}
          </p>
          <Button look="primary" type="submit" disabled={cancel !== null || addresses.length === 0}>
            Open
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
