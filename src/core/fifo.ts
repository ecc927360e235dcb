/** A first-in, first-out queue that allocates only when it grows. */
export class Fifo<T> {
  size = 0;
  private items: T[] = [];
  private head = 0;

  push(item: T): void {
    if (this.size === this.items.length) this.grow(item);
    this.items[(this.head + this.size++) & (this.items.length - 1)] = item;
  }

  /** The item `position` places behind the front. It must exist. */
  peek(position = 0): T {
    return this.items[(this.head + position) & (this.items.length - 1)];
  }

  /** Removes the front item. The queue must not be empty. */
  shift(): T {
    const item = this.items[this.head];
    this.head = (this.head + 1) & (this.items.length - 1);
    this.size--;
    return item;
  }

  private grow(filler: T): void {
    const grown: T[] = new Array(Math.max(2, 2 * this.size));
    for (let position = 0; position < grown.length; position++) {
      grown[position] = position < this.size ? this.peek(position) : filler;
    }
    this.items = grown;
    this.head = 0;
  }
}
