import { join } from 'node:path';
import { fabriclab, folderWith } from '../support/command.js';

export const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

/** Numbers of 2 or 4 bytes, as `[bytes, value]`. */
export function packed(isLittle, ...fields) {
  return Buffer.concat(
    fields.map(([bytes, value]) => {
      const buffer = Buffer.alloc(bytes);
      buffer[isLittle ? 'writeUIntLE' : 'writeUIntBE'](value, 0, bytes);
      return buffer;
    }),
  );
}

export function decode(bytes, flags = '') {
  const { status, stdout, stderr } = fabriclab(
    `uet decode ${join(folderWith({ capture: bytes }), 'capture')} --json${flags}`,
  );
  return { status, stderr, ...(stdout && JSON.parse(stdout)) };
}
