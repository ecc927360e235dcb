import { basename } from 'node:path';
import { InputError } from '../core/errors.js';
import { readText } from '../node/files.js';
import { serveStudio, studioSite } from '../node/studio-server.js';
import { openOutput } from './output.js';
import { findScenario } from './scenario-options.js';
import { complain, print } from './terminal.js';

interface Options {
  readonly port?: number;
  readonly out?: string;
  readonly force?: boolean;
}

const MAX_PORT = 65535;

export async function studioCommand(file: string | undefined, { port, out, force }: Options): Promise<void> {
  if (port !== undefined && port > MAX_PORT) throw new InputError(`--port: expected 0 to ${MAX_PORT}; got ${port}.`);
  const path = file && findScenario(file);
  const site = await studioSite(
    path === undefined ? undefined : { name: basename(path), text: (await readText(path)).text },
  );
  const folder = await openOutput({ out, force }, [...site.keys()]);
  if (folder === undefined) {
    print(`${await serveStudio(site, port)}\n`);
    complain('The studio is at that address until Ctrl-C.');
    return;
  }
  await folder.write(Object.fromEntries(site));
  complain(`Wrote the studio to ${folder.path}. Any web server can serve it, from any path.`);
}
