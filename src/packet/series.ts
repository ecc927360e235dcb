const MOST_SAMPLES = 1024;

/** Samples at even times. When there are too many, every other one goes and the interval doubles. */
export class Series {
  /** Row `n` was taken at `n + 1` intervals. */
  rows: number[][] = [];

  constructor(public intervalPs: number) {}

  get nextSamplePs(): number {
    return (this.rows.length + 1) * this.intervalPs;
  }

  add(row: number[]): void {
    this.rows.push(row);
    if (this.rows.length < MOST_SAMPLES) return;
    this.rows = this.rows.filter((_, index) => index % 2 === 1);
    this.intervalPs *= 2;
  }
}
