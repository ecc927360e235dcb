import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { hostname, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { until } from './support.js';

const FOLDERS = [...process.env.PATH.split(':'), '/usr/sbin'];
const find = (program) => FOLDERS.map((folder) => join(folder, program)).find(existsSync);

/** Slurm's daemons listen either everywhere or on the address of the machine's name. */
const { address } = await lookup(hostname(), 4).catch(() => ({ address: '' }));

export const WHY_NO_SLURM = !['slurmctld', 'slurmd', 'sbatch', 'munged'].every(find)
  ? 'Slurm is not installed; .ci/slurm installs it'
  : address.startsWith('127.')
    ? undefined
    : "this machine's name is not a loopback address, so Slurm cannot be kept to loopback";

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, address));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/** One node with two CPUs. `settings` are further lines of slurm.conf. */
export async function startCluster(settings) {
  const folder = mkdtempSync(join(tmpdir(), 'fabriclab-slurm-'));
  chmodSync(folder, 0o755);
  const at = (name) => join(folder, name);
  const [{ username }, [controllerPort, nodePort]] = [userInfo(), await freePorts(2)];
  for (const name of ['state', 'spool']) mkdirSync(at(name));
  writeFileSync(at('key'), randomBytes(128), { mode: 0o600 });
  const lines = [
    ...['ClusterName=test', `SlurmctldHost=${hostname().split('.')[0]}(${address})`],
    ...[`SlurmctldPort=${controllerPort}`, `SlurmdPort=${nodePort}`],
    'CommunicationParameters=NoCtldInAddrAny,NoInAddrAny',
    ...[`SlurmUser=${username}`, `SlurmdUser=${username}`, 'AuthType=auth/munge', `AuthInfo=socket=${at('munge')}`],
    ...[`StateSaveLocation=${at('state')}`, `SlurmdSpoolDir=${at('spool')}`],
    ...[`SlurmctldPidFile=${at('controller.pid')}`, `SlurmdPidFile=${at('node.pid')}`],
    ...[`SlurmctldLogFile=${at('controller.log')}`, `SlurmdLogFile=${at('node.log')}`],
    ...['ProctrackType=proctrack/linuxproc', 'TaskPlugin=task/none', 'MpiDefault=none', 'MailProg=/bin/true'],
    ...['SelectType=select/cons_tres', 'SelectTypeParameters=CR_CPU', 'SlurmdParameters=config_overrides'],
    'SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1',
    ...['ReturnToService=2', `NodeName=node NodeAddr=${address} CPUs=2`, 'PartitionName=all Nodes=node Default=YES'],
    ...settings,
  ];
  writeFileSync(at('slurm.conf'), `${lines.join('\n')}\n`);
  const env = { SLURM_CONF: at('slurm.conf') };
  const options = { cwd: folder, env: { ...process.env, ...env } };
  const ask = (program, ...words) => spawnSync(program, words, { ...options, encoding: 'utf8' }).stdout.trim();
  const daemons = [];
  const start = (program, ...words) => {
    const child = spawn(find(program), words, { ...options, stdio: 'ignore' });
    daemons.unshift({ child, ended: once(child, 'exit') });
  };
  const stop = async () => {
    try {
      if (daemons.length === 3) ask('scancel', '--partition=all');
      if (daemons.length === 3) await until(() => ask('squeue', '--noheader') === '');
    } finally {
      for (const { child, ended } of daemons) {
        child.kill('SIGKILL');
        await ended;
      }
      rmSync(folder, { recursive: true, force: true });
    }
  };
  try {
    const files = { socket: 'munge', 'key-file': 'key', 'pid-file': 'munge.pid', 'seed-file': 'seed' };
    start('munged', '--foreground', ...Object.entries(files).map(([flag, name]) => `--${flag}=${at(name)}`));
    await until(() => existsSync(at('munge')));
    start('slurmctld', '-D');
    start('slurmd', '-D', '-N', 'node');
    await until(() => ask('sinfo', '--noheader', '--format=%T') === 'idle');
  } catch (error) {
    await stop();
    throw error;
  }
  return { env, ask, stop };
}
