import { createHash } from 'node:crypto';
import { parentPort } from 'node:worker_threads';
import { readPathsWith } from '../bytes/sources';
import { serveJobs } from '../engine/job-server';
import { reachHostsAsCommand } from './network';
import { pathSource } from './path-source';
import { hashWith } from '../measure/checksums/sha256';

readPathsWith(pathSource);
hashWith(() => createHash('sha256'));
reachHostsAsCommand();
parentPort?.on(
  'message',
  serveJobs((reply, transfer) => parentPort?.postMessage(reply, transfer)),
);
