import { InputError } from '../../core/errors.js';
import { formatCount } from '../../core/format.js';
import { MAX_ENDPOINTS } from '../../scenario/schema.js';
import { quoted } from '../input.js';

function checkCount(count: number): void {
  if (count > MAX_ENDPOINTS) throw new InputError(`a list may have at most ${formatCount(MAX_ENDPOINTS)} names.`);
}

function numbersIn(ranges: string): string[] {
  let count = 0;
  return ranges.split(',').flatMap((range) => {
    const [, first, last = first] = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(range) ?? [];
    const length = Number(last) - Number(first) + 1;
    if (!(length >= 1)) throw new InputError(`expected a rising range such as 08-15; got ${quoted(range)}.`);
    count += length;
    checkCount(count);
    return Array.from({ length }, (_, step) => String(Number(first) + step).padStart(first.length, '0'));
  });
}

/** Expands such as `gpu[08-10,15],login1`. Several brackets in one name multiply. */
export function expandHostList(list: string): string[] {
  if (/[[\]\s]/.test(list.replace(/\[[^[\]]*\]/g, '')) || /^,|,$|,,|^$/.test(list))
    throw new InputError(`expected names such as gpu[08-10,15]; got ${quoted(list)}, which is malformed or truncated.`);
  let count = 0;
  return (list.match(/(?:[^,[]|\[[^\]]*\])+/g) ?? []).flatMap((pattern) => {
    const names = pattern.split(/[[\]]/).reduce(
      (starts, part, index) => {
        const ends = index % 2 === 0 ? [part] : numbersIn(part);
        checkCount(count + starts.length * ends.length);
        return starts.flatMap((start) => ends.map((end) => start + end));
      },
      [''],
    );
    count += names.length;
    return names;
  });
}
