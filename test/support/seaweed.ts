// A real S3 server on loopback: SeaweedFS, from $WEED or the PATH.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { vi } from 'vitest';
import { startHost } from './host';

const WEED = process.env.WEED ?? 'weed';
export const hasSeaweed = spawnSync(WEED, ['version']).status === 0;

export const BUCKET = 'runs';
export const OWNER = { accessKeyId: 'owner', secretAccessKey: 'made-up-of-owner' };
export const READER = { accessKeyId: 'reader', secretAccessKey: 'made-up-of-reader' };

const identity = ({ accessKeyId, secretAccessKey }, actions: string[]) => ({
  name: accessKeyId,
  credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }],
  actions,
});

export async function startSeaweed() {
  const folder = mkdtempSync(join(tmpdir(), 'weed-'));
  const identities = [
    identity(OWNER, ['Admin', 'Read', 'List', 'Write']),
    identity(READER, ['Read']),
  ];
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities }));
  const names = ['s3', 'master', 'volume', 'filer'].flatMap((part) => [
    `${part}.port`,
    `${part}.port.grpc`,
  ]);
  const spare = await Promise.all(names.map(() => startHost(() => undefined)));
  for (const host of spare) host.close();
  const child = spawn(
    WEED,
    [
      ...'server -s3 -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3.ip.bind=127.0.0.1 -s3.port.iceberg=0'.split(
        ' ',
      ),
      ...'-master.telemetry=false -master.electionTimeout=1s -master.volumeSizeLimitMB=64 -volume.minFreeSpace=0'.split(
        ' ',
      ),
      ...names.map((name, at) => `-${name}=${new URL(spare[at].url).port}`),
      `-dir=${folder}`,
      `-s3.config=${folder}/s3.json`,
      `-s3.localSocket=${folder}/s3.sock`,
      `-filer.localSocket=${folder}/filer.sock`,
    ],
    { cwd: folder, stdio: 'ignore' },
  );
  const exited = once(child, 'exit');
  async function stop() {
    child.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true });
  }

  const endpoint = spare[0].url;
  const client = new S3Client({ endpoint, region: 'us-east-1', credentials: OWNER });
  const put = (Key: string, Body: Uint8Array | string) =>
    client.send(new PutObjectCommand({ Bucket: BUCKET, Key, Body }));
  const patiently = { timeout: 120_000, interval: 500 };
  try {
    await vi.waitFor(() => client.send(new CreateBucketCommand({ Bucket: BUCKET })), patiently);
    await vi.waitFor(() => put('ready', 'x'.repeat(4096)), patiently);
  } catch (error) {
    await stop();
    throw error;
  }
  return { endpoint, folder, client, put, stop };
}
