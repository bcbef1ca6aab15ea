// The whole engine on the test's own thread, for tests that open real files without a browser.
import { reportJson } from '../../src/exchange/report';
import { blobOrigin } from '../../src/bytes/blob';
import { readPathsWith } from '../../src/bytes/sources';
import { filesAt } from '../../src/cli/files';
import { pathSource } from '../../src/cli/path-source';
import { serveJobs } from '../../src/engine/job-server';
import { Pool } from '../../src/engine/pool';
import { Session } from '../../src/engine/session';
import type { Snapshot } from '../../src/engine/snapshot';
import type { InputFile } from '../../src/model/origin';
import { inputOf } from './fixtures';

readPathsWith(pathSource);

/** Messages are cloned as between threads, so what cannot cross fails here too. */
export function localPool() {
  return new Pool((onReply) => {
    const handle = serveJobs((reply, transfer) => onReply(structuredClone(reply, { transfer })));
    return { post: (request) => handle(structuredClone(request)), terminate: () => undefined };
  }, 2);
}

export const inputFile = (path: string, data: BlobPart): InputFile => ({
  path,
  origin: blobOrigin(new Blob([data])),
});

export async function scanInputs(inputs: InputFile[]) {
  const session = new Session(localPool());
  await session.open(inputs);
  return session.scan();
}

export const scanCase = async (name: string) => scanInputs(await filesAt([inputOf(name)]));

export const reportOf = (snapshot: Snapshot) =>
  JSON.parse(reportJson(snapshot, snapshot.diagnosis));
