/** Union-find over 0 to `size` - 1. A set is named by its lowest member, so names do not depend on the order of joins. */
export class DisjointSets {
  private readonly parents: Int32Array;

  constructor(size: number) {
    this.parents = new Int32Array(size).map((_, member) => member);
  }

  find(member: number): number {
    let current = member;
    while (this.parents[current] !== current) {
      this.parents[current] = this.parents[this.parents[current]];
      current = this.parents[current];
    }
    return current;
  }

  join(left: number, right: number): void {
    const leftName = this.find(left);
    const rightName = this.find(right);
    this.parents[Math.max(leftName, rightName)] = Math.min(leftName, rightName);
  }
}
