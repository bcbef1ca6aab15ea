// A real Slurm and a real sshd that a test starts for itself.
import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from './chromium';
import { startHost } from './host';

function unless(isMet: unknown, message: string) {
  // Vitest may hide the console of a test that is skipped.
  if (!isMet) process.stderr.write(`Skipped ${message}\n`);
  return Boolean(isMet);
}

const APART = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];

export const hasSlurm = () =>
  unless(
    ['slurmctld', 'slurmd', 'sbatch', 'ip'].every((name) => findProgram(name)) &&
      spawnSync('unshare', [...APART, 'true']).status === 0,
    'the Slurm script: that needs slurmctld, slurmd, sbatch and ip, and the right to run "unshare --net".',
  );

/** Runs a shell command beside a Slurm of one node, which ends with it. */
export const runWithSlurm = (command: string, { cwd, env }) =>
  promisify(execFile)(
    'unshare',
    [...APART, join(import.meta.dirname, 'with-slurm.sh'), join(cwd, 'slurm'), command],
    {
      cwd,
      env: { ...env, PATH: `${env.PATH}:/usr/sbin` },
      timeout: 100_000,
      killSignal: 'SIGKILL',
    },
  );

const SSHD = process.env.SSHD ?? findProgram('sshd');
const hasIpv6 = () =>
  Object.values(networkInterfaces()).some((all) => all?.some(({ address }) => address === '::1'));

export const hasSshd = () =>
  unless(
    SSHD && findProgram('ssh') && hasIpv6(),
    'the tunnel: that needs ssh, sshd (on PATH, or in SSHD) and the address ::1.',
  );

/**
 * Writes an `ssh` into `bin` for which every host is this sshd. It and its tunnels use ::1, which
 * stands for the user's own computer: on 127.0.0.1 the tunnel's port is that of the command.
 */
export async function startSshd(folder: string, bin: string) {
  mkdirSync(folder);
  for (const key of ['host', 'user'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, key)]);
  const spare = await startHost(() => undefined);
  spare.close();
  const { port } = new URL(spare.url);
  const write = (path: string, ...lines: string[]) => writeFileSync(path, `${lines.join('\n')}\n`);
  write(
    join(folder, 'sshd_config'),
    `ListenAddress [::1]:${port}`,
    `HostKey ${folder}/host`,
    `AuthorizedKeysFile ${folder}/user.pub`,
    'AuthenticationMethods publickey',
    'PidFile none',
    'StrictModes no',
  );
  write(
    join(folder, 'ssh_config'),
    'HostName ::1',
    `Port ${port}`,
    'AddressFamily inet6',
    `IdentityFile ${folder}/user`,
    'IdentitiesOnly yes',
    `UserKnownHostsFile ${folder}/known`,
    'StrictHostKeyChecking accept-new',
    'BatchMode yes',
  );
  write(join(bin, 'ssh'), '#!/bin/sh', `exec ${findProgram('ssh')} -F "${folder}/ssh_config" "$@"`);
  chmodSync(join(bin, 'ssh'), 0o755);

  const child = spawn(SSHD!, ['-D', '-e', '-f', join(folder, 'sshd_config')]);
  const exited = once(child, 'exit');
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => (log += text).includes('listening') && resolve(undefined));
    exited.then(() => reject(new Error(log)), reject);
  });
  async function stop() {
    child.kill();
    await exited;
  }
  return { stop };
}
