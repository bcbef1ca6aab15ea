// The command's way to hosts. Its libraries load only when a proxy or a bucket calls for them.
import { reachHostsWith, setHubToken } from '../../bytes/http/network';
import { connect } from './connect';

export function reachHostsAsCommand(): void {
  setHubToken(process.env.HF_TOKEN ?? '');
  reachHostsWith({
    fetch: async (url, init) =>
      url.startsWith('s3://') ? (await import('./s3')).fetchObject(url, init) : connect(url, init),
    async *listBucket(bucket, prefix, signal) {
      yield* (await import('./s3')).listKeys(bucket, prefix, signal);
    },
  });
}
