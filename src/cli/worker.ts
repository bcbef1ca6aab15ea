import { parentPort } from 'node:worker_threads';
import { readPathsWith } from '../bytes/sources';
import { serveJobs } from '../engine/job-server';
import { reachHostsAsCommand } from './network';
import { pathSource } from './path-source';

readPathsWith(pathSource);
reachHostsAsCommand();
parentPort?.on(
  'message',
  serveJobs((reply, transfer) => parentPort?.postMessage(reply, transfer)),
);
