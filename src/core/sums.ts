export function sumOf<Item>(items: readonly Item[], measure: (item: Item, index: number) => number): number {
  return items.reduce((sum, item, index) => sum + measure(item, index), 0);
}

/** NaN if there are no items. */
export function meanOf<Item>(items: readonly Item[], measure: (item: Item) => number): number {
  return sumOf(items, measure) / items.length;
}
