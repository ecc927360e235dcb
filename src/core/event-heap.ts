/** Integer codes in order of time, then of code: one total order, whatever the order of insertion. */
export class EventHeap {
  /** Infinity while the heap is empty. */
  earliestPs = Infinity;
  size = 0;
  private readonly timesPs: number[] = [Infinity];
  private readonly codes: number[] = [0];

  push(timePs: number, code: number): void {
    const { timesPs, codes } = this;
    let index = this.size++;
    if (index === codes.length) {
      timesPs.push(timePs);
      codes.push(code);
    }
    while (index > 0) {
      const parent = (index - 1) >> 1;
      if (timesPs[parent] < timePs || (timesPs[parent] === timePs && codes[parent] <= code)) break;
      timesPs[index] = timesPs[parent];
      codes[index] = codes[parent];
      index = parent;
    }
    timesPs[index] = timePs;
    codes[index] = code;
    this.earliestPs = timesPs[0];
  }

  /** Removes the earliest event and gives its code. */
  pop(): number {
    const { timesPs, codes } = this;
    const earliest = codes[0];
    const size = --this.size;
    if (size === 0) {
      this.earliestPs = Infinity;
      return earliest;
    }
    const timePs = timesPs[size];
    const code = codes[size];
    let index = 0;
    for (let child = 1; child < size; child = 2 * index + 1) {
      const right = child + 1;
      if (
        right < size &&
        (timesPs[right] < timesPs[child] || (timesPs[right] === timesPs[child] && codes[right] < codes[child]))
      ) {
        child = right;
      }
      if (timePs < timesPs[child] || (timePs === timesPs[child] && code <= codes[child])) break;
      timesPs[index] = timesPs[child];
      codes[index] = codes[child];
      index = child;
    }
    timesPs[index] = timePs;
    codes[index] = code;
    this.earliestPs = timesPs[0];
    return earliest;
  }
}
