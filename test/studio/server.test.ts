import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fabriclab, folderWith } from '../support/command.js';
import { startStudio } from './support.js';

let server: Awaited<ReturnType<typeof startStudio>>;
beforeAll(async () => {
  server = await startStudio(['incast']);
});
afterAll(() => server.stop());

/** Unlike fetch, this sends the path as it is written. */
function ask(path, options = {}) {
  return new Promise((resolve, reject) => {
    const answered = async (response) =>
      resolve({ ...response.headers, status: response.statusCode, body: await text(response) });
    request(server.url, { path, ...options }, answered)
      .on('error', reject)
      .end();
  });
}

describe("the studio's server", () => {
  test('serves the page on loopback, with a policy that allows only its own scripts', async () => {
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    const page = await ask('/?any');
    expect(page).toMatchObject({ status: 200, 'content-type': 'text/html; charset=utf-8' });
    expect(page['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    expect(await ask('/', { method: 'HEAD' })).toMatchObject({ body: '', 'content-length': page['content-length'] });
    expect(JSON.parse((await ask('/start.json')).body).name).toBe('incast.yaml');
  });

  test.each([
    '/../cli.js',
    '/%2e%2e/cli.js',
    '/..%2f..%2fpackage.json',
    '/..\\cli.js',
    '/package.json',
    '/%',
    '/constructor',
  ])('has no %s', async (path) => expect((await ask(path)).status).toBe(404));

  test('refuses other methods, and other names for itself', async () => {
    for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS']) expect((await ask('/', { method })).status).toBe(405);
    const statusAs = async (host) => (await ask('/start.json', { headers: { host } })).status;
    expect(await statusAs('localhost:9000')).toBe(200);
    expect(await statusAs('other.test')).toBe(403);
    expect(await statusAs('localhost.other.test')).toBe(403);
  });

  test('says what is wrong with a port or a file', () => {
    const refusals = {
      [`--port ${new URL(server.url).port}`]: /cannot listen on 127.0.0.1:\d+: address already in use/,
      '--port 70000': /--port: expected 0 to 65535/,
      '--port 1 --out site': /cannot be used with/,
      'missing.yaml': /cannot read missing.yaml/,
    };
    for (const [words, message] of Object.entries(refusals))
      expect(fabriclab(`studio ${words}`)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  });
});

test('--out writes the site with its licences, and replaces nothing unless forced', () => {
  const folder = folderWith();
  expect(fabriclab('studio --out site', folder).status).toBe(0);
  expect(readdirSync(join(folder, 'site'))).toEqual(expect.arrayContaining(['index.html', 'engine.js', 'start.json']));
  const licences = readFileSync(join(folder, 'site/licences.txt'), 'utf8');
  for (const library of ['preact', '@codemirror/view', 'yaml', 'zod'])
    expect(licences).toMatch(new RegExp(`^==.* ${library}[, ]`, 'm'));
  expect(fabriclab('studio --out site', folder).status).toBe(2);
  expect(fabriclab('studio --out site --force', folder).status).toBe(0);
});
