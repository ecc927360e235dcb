/** What `known` has for the key, or else what `make` gives, which it then keeps. Past `most` entries it forgets the oldest. */
export function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value, most = Infinity): Value {
  if (known.has(key)) return known.get(key) as Value;
  const value = make();
  if (known.size >= most) known.delete(known.keys().next().value as Key);
  known.set(key, value);
  return value;
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) remembered(groups, keyOf(item), (): Item[] => []).push(item);
  return groups;
}
