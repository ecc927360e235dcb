import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { InputError } from '../core/errors.js';
import { outgrownHeap } from '../core/heap-advice.js';
import { sumOf } from '../core/sums.js';

/** The heap's limit counts its young generation, where nothing can stay. */
const YOUNG_HEAP_BYTES = 48 * 2 ** 20;
/** Past the `live` share V8 does little but collect, and soon aborts. The gap keeps our own collections rare. */
const FULL_SHARE = { withGarbage: 0.92, live: 0.85 };

let collectGarbage: (() => void) | undefined;

export function heapBytes(): number {
  const limitBytes = getHeapStatistics().heap_size_limit;
  return Math.max(limitBytes / 4, limitBytes - YOUNG_HEAP_BYTES);
}

function oldBytes(): number {
  return sumOf(getHeapSpaceStatistics(), (space) => (space.space_name === 'new_space' ? 0 : space.space_used_size));
}

/** Node has no call for this, but a context that is made under the flag does. */
function collector(): () => void {
  if (globalThis.gc) return globalThis.gc;
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  setFlagsFromString('--no-expose-gc');
  return collect;
}

/** Refuses to go on in a heap that is nearly full, before Node would abort. */
export function checkHeap(): void {
  if (oldBytes() <= FULL_SHARE.withGarbage * heapBytes()) return;
  collectGarbage ??= collector();
  collectGarbage();
  if (oldBytes() > FULL_SHARE.live * heapBytes()) throw new InputError(outgrownHeap(heapBytes()));
}
