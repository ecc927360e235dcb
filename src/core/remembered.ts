/** What `known` has for the key, or else what `make` gives, which it then keeps. Past `most` entries it forgets the oldest. */
export function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value, most = Infinity): Value {
  if (known.has(key)) return known.get(key) as Value;
  const value = make();
  if (known.size >= most) known.delete(known.keys().next().value as Key);
  known.set(key, value);
  return value;
}
