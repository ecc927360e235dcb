import { once } from 'node:events';
import { readdir, readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { fileError, packagePath } from './files.js';

const [LOOPBACK, USUAL_PORT] = ['127.0.0.1', 8420];

/** Any port, so that a tunnel works. Another name is a site that has pointed its own at this machine. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.json': 'application/json',
};

/** The studio's files, by name. */
type Site = ReadonlyMap<string, string>;

/** `start` is the file that the page opens first. */
export async function studioSite(start?: { name: string; text: string }): Promise<Site> {
  const folder = packagePath('dist/studio');
  const site = new Map([['start.json', JSON.stringify(start ?? null)]]);
  for (const name of await readdir(folder)) site.set(name, await readFile(`${folder}/${name}`, 'utf8'));
  return site;
}

/** The page states its own policy, for static hosts. A worker takes its policy from a header alone. */
function buildHeaders(site: Site): Record<string, string> {
  const policy = /content="(default-src [^"]+)"/.exec(site.get('index.html') ?? '')?.[1] ?? "default-src 'none'";
  return {
    'Content-Security-Policy': `${policy}; frame-ancestors 'none'`,
    'Cross-Origin-Resource-Policy': 'same-origin',
    'X-Content-Type-Options': 'nosniff',
    'Cache-Control': 'no-store',
    Allow: 'GET, HEAD',
  };
}

/** A request only ever chooses among texts in memory, so no path of its own reaches the disk. */
function answer(site: Site, { method, headers, url = '' }: IncomingMessage): [number, string, string?] {
  if (!OWN_HOST.test(headers.host ?? '')) return [403, `The studio answers only as ${LOOPBACK} or localhost.\n`];
  if (method !== 'GET' && method !== 'HEAD') return [405, 'The studio takes only GET and HEAD.\n'];
  const name = url.split('?')[0].slice(1) || 'index.html';
  const body = site.get(name);
  return body === undefined ? [404, 'The studio has no such file.\n'] : [200, body, TYPES[extname(name)]];
}

/** Gives the page's address. Without a port: the usual one, or any if that is taken. */
export async function serveStudio(site: Site, port?: number): Promise<string> {
  const headers = buildHeaders(site);
  const server = createServer((request: IncomingMessage, response: ServerResponse) => {
    const [status, body, type = 'text/plain'] = answer(site, request);
    const content = { 'Content-Type': `${type}; charset=utf-8`, 'Content-Length': Buffer.byteLength(body) };
    response.writeHead(status, { ...headers, ...content }).end(body);
  });
  try {
    await once(server.listen(port ?? USUAL_PORT, LOOPBACK), 'listening');
  } catch (error) {
    if (port === undefined) return serveStudio(site, 0);
    throw fileError('listen on', `${LOOPBACK}:${port}`, error);
  }
  return `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`;
}
