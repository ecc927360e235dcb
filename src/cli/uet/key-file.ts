import { InputError } from '../../core/errors.js';
import { readText } from '../../node/files.js';

const MOST_BYTES = 10e3;

/** The error never quotes the file, which may be a secret. */
export async function readKeyFile(path: string | undefined): Promise<Uint8Array | undefined> {
  if (path === undefined) return undefined;
  const { text } = await readText(path, undefined, MOST_BYTES);
  const digits = text.replace(/#.*|\s/g, '');
  if (/^[\da-f]{64}$/i.test(digits)) return Buffer.from(digits, 'hex');
  throw new InputError(`${path}: expected a key of 64 hexadecimal digits, as "openssl rand -hex 32" makes.`);
}
