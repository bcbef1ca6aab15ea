// The one script that all of the page's workers start from.
import { setHubToken } from '../bytes/http/network';
import { serveJobs } from '../engine/job-server';
import type { Request } from '../engine/protocol';
import type { Role } from './engine-calls';

self.onmessage = ({ data }: MessageEvent<Role>) => {
  if (data.role === 'token') {
    setHubToken(data.hubToken);
    data.port.postMessage(null);
    return;
  }
  if (data.role === 'engine') {
    import('./engine-host').then(({ hostEngine }) => hostEngine(data), reportError);
    return;
  }
  const handle = serveJobs((reply, transfer) => data.port.postMessage(reply, transfer));
  data.port.onmessage = (event: MessageEvent<Request>) => handle(event.data);
};
