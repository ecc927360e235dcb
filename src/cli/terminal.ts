import { printable } from '../core/format.js';

export function complain(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

export function warn(message: string): void {
  complain(`warning: ${message}`);
}

export function print(text: string): void {
  process.stdout.write(text);
}

export function toJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}
