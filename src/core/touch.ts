/** Makes a word of a double that is read only to bring it into the cache. `| 0` would take a slow path for Infinity. */
export function touch(value: number): number {
  return value < 0 ? 1 : 0;
}
