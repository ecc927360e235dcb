import { readdirSync } from 'node:fs';
import { packagePath } from '../node/files.js';

/** The shipped scenarios' files, by name. */
export function exampleFiles(): Map<string, string> {
  const files = readdirSync(packagePath('examples')).filter((file) => file.endsWith('.yaml'));
  return new Map(files.sort().map((file) => [file.slice(0, -'.yaml'.length), packagePath(`examples/${file}`)]));
}
