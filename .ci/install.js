// Installs the package as users do, from its tarball and from git, and uses it outside the checkout.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';

const CHECKOUT = fileURLToPath(new URL('..', import.meta.url));
const COMMAND = 'node_modules/.bin/fabriclab';
/** Only a guard against hangs. */
const TIMEOUT_MS = 600_000;

function execute(cwd, program, words) {
  return execFileSync(program, words, { cwd, encoding: 'utf8', stdio: 'pipe', timeout: TIMEOUT_MS });
}

function fabriclab(project, words) {
  return JSON.parse(execute(project, COMMAND, [...words.split(' '), '--json']));
}

function tarballIn(folder) {
  const [{ filename }] = JSON.parse(execute(CHECKOUT, 'npm', ['pack', '--json', '--pack-destination', folder]));
  return join(folder, filename);
}

/** Of the files as they are now, committed or not. */
function repositoryIn(folder) {
  const repository = join(folder, 'fabriclab.git');
  const places = ['--git-dir', repository, '--work-tree', CHECKOUT];
  const author = ['-c', 'user.name=check', '-c', 'user.email=check@example.invalid', '-c', 'commit.gpgSign=false'];
  execute(folder, 'git', ['init', '--bare', repository]);
  execute(CHECKOUT, 'git', [...places, 'add', '--all']);
  execute(CHECKOUT, 'git', [...places, ...author, 'commit', '--message', 'Snapshot']);
  return `git+${pathToFileURL(repository)}`;
}

function install(project, source) {
  const { devDependencies } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  const nodeTypes = `@types/node@${devDependencies['@types/node']}`;
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  execute(project, 'npm', ['install', '--prefer-offline', '--no-audit', source, nodeTypes]);
}

function checkSimulations(project) {
  const small = 'permutation --set workload.size=100kB';
  assert.equal(fabriclab(project, `compare ${small} --fabrics uec,roce --seeds 2`).status, 'complete');
  const alone = fabriclab(project, `run ${small} --out results`);
  assert.ok(readdirSync(join(project, 'results')).includes('report.html'));
  const threaded = fabriclab(project, `run ${small} --threads 2`);
  assert.deepEqual([threaded.run.threads, threaded.flows], [2, alone.flows]);
  assert.equal(fabriclab(project, `sweep ${small} --vary fabric=uec,roce --seeds 1 --out grid`).points.complete, 2);
  // It reads the shipped reference files, and exits with 0 only if the rows agree.
  assert.match(execute(project, COMMAND, ['validate', '--only', 'single']), /single/);
}

function checkTransport(project) {
  const { tests } = fabriclab(project, 'uet perf --duration 100ms --tests latency write');
  assert.equal(tests.filter(({ messages }) => messages > 0).length, 2);
}

async function checkStudio(project) {
  const studio = spawn(COMMAND, ['studio', '--port', '0'], { cwd: project, timeout: TIMEOUT_MS });
  const closed = once(studio, 'close');
  try {
    const { value: address } = await createInterface(studio.stdout)[Symbol.asyncIterator]().next();
    assert.match(String(address), /^http:\/\/127\.0\.0\.1:\d+\/$/);
    const served = async (name, type) => {
      const response = await fetch(new URL(name, address));
      assert.deepEqual([name, response.status, response.headers.get('content-type').split(';')[0]], [name, 200, type]);
      return response.text();
    };
    assert.match(await served('', 'text/html'), /src="(\.\/)?studio\.js"/);
    for (const name of ['studio.js', 'engine.js']) assert.ok(await served(name, 'text/javascript'));
    assert.ok(await served('studio.css', 'text/css'));
  } finally {
    studio.kill();
    await closed;
  }
}

function checkProgram(project) {
  cpSync(join(CHECKOUT, 'test/package/program'), project, { recursive: true });
  execute(project, join(CHECKOUT, 'node_modules/.bin/tsc'), []);
  for (const program of ['simulator.mjs', 'transport.mjs']) execute(project, process.execPath, [program]);
}

/** Another Node finds no compiled code under its name; another build of the same one finds code that it rejects. */
function checkWithoutCompiledCode(project) {
  const folder = join(project, 'node_modules/fabriclab/dist');
  const compiled = readdirSync(folder).find((name) => name.endsWith('.v8'));
  const flowsNow = () => fabriclab(project, 'run pipeline').flows;
  const flows = flowsNow();
  writeFileSync(join(folder, compiled), Buffer.alloc(4096, 1));
  assert.deepEqual(flowsNow(), flows);
  rmSync(join(folder, compiled));
  assert.deepEqual(flowsNow(), flows);
}

const folder = mkdtempSync(join(tmpdir(), 'fabriclab-install-'));
try {
  for (const [name, sourceIn] of Object.entries({ tarball: tarballIn, git: repositoryIn })) {
    const project = join(folder, `from ${name}`);
    install(project, sourceIn(folder));
    for (const check of [checkSimulations, checkTransport, checkStudio, checkProgram, checkWithoutCompiledCode]) {
      await check(project);
      console.log(`${name}: ${check.name} passed`);
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
