// The page that `ckptscope PATH...` serves: the command measures, and new checkpoints join.
import { farScanner } from '../../engine/far-client';
import { ROUTES } from '../../engine/far-protocol';
import { dismiss, notify } from './notices';
import { session } from './session';
import { siteSetting, urlOf } from './sharing-address';

const POLL_MS = 1000;
const LOST =
  'The ckptscope command does not answer. Check that it, and the tunnel to it, still run.';

export function followCommand(listingUrl: string): void {
  const remoteBytes = Number(siteSetting('remote-bytes') ?? 0);
  session.scanners.far = farScanner(listingUrl, remoteBytes, (bytes) =>
    session.pool.onFetched(bytes),
  );
  let isLost = false;

  async function catchUp(): Promise<void> {
    const listing = session.snapshot.inputs.find((file) => urlOf(file) === listingUrl);
    if (listing?.origin.kind !== 'url') return;
    const answer = await fetch(new URL(ROUTES.version, listingUrl), { cache: 'no-store' });
    if (!answer.ok) throw new Error(LOST);
    if ((await answer.text()) !== listing.origin.etag) {
      const [resolved] = await session.pool.run('sharing.resolve', [listingUrl]);
      const origin = resolved?.files[0]?.origin;
      if (origin && session.snapshot.inputs.includes(listing))
        await session.open([{ path: listing.path, origin }]);
    }
    if (!isLost) return;
    isLost = false;
    dismiss(LOST);
    if (!session.needsConsent) void session.scan();
  }

  async function poll(): Promise<void> {
    await catchUp().catch(() => {
      if (!isLost) notify('warning', LOST);
      isLost = true;
    });
    setTimeout(() => void poll(), POLL_MS);
  }
  void poll();
}
