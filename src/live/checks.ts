import { InputError } from '../core/errors.js';
import { expectedOneOf } from '../core/suggest.js';

export function checkChoice<Choice extends string>(name: string, value: Choice, choices: readonly Choice[]): Choice {
  if (choices.includes(value)) return value;
  throw new InputError(`${name}: ${expectedOneOf(String(value), choices)}`);
}

/** A misspelt option must not be passed over: it might be the key. */
export function checkOptionNames<Options extends object>(
  options: Options,
  names: readonly (keyof Options & string)[],
): void {
  for (const name in options) checkChoice<string>('option', name, names);
}

export function toBytes(name: string, data: ArrayBufferView): Uint8Array {
  if (data instanceof Uint8Array) return data;
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  throw new InputError(`${name}: expected a Buffer, a typed array or a DataView; got ${typeof data}.`);
}
