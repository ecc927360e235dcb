import { meanOf, sumOf } from '../../core/sums.js';

/** A transfer in one excerpt. */
export interface Reading {
  readonly flowPs: number;
  /** Of its slowest ranks, the last first. A send has one. */
  readonly packetPs: readonly number[];
}

export interface Estimate {
  readonly low: number;
  readonly usual: number;
  readonly high: number;
}

/** A time beyond that of flows, as what all transfers have alike, and what puts some behind or ahead of the others. */
interface Parts {
  readonly common: number;
  readonly behind: number;
  readonly ahead: number;
}

const PARTS = ['common', 'behind', 'ahead'] as const;

function medianExcessOf(readings: readonly Reading[]): number {
  const shares = Float64Array.from(
    readings.flatMap(({ flowPs, packetPs }) => packetPs.map((timePs) => timePs / flowPs - 1)),
  );
  return Math.max(0, shares.sort()[shares.length >> 1]);
}

function partsOf(packetPs: number, flowPs: number, medianExcess: number): Parts {
  const excessPs = packetPs - flowPs;
  const common = Math.min(Math.max(0, excessPs), medianExcess * flowPs);
  return { common, behind: Math.max(0, excessPs - common), ahead: Math.max(0, -excessPs) };
}

/** Over all transfers. The fourth power follows the worst of them, with less noise than the very worst has. */
function sizesOf(readings: readonly Reading[]): Parts {
  const medianExcess = medianExcessOf(readings);
  const all = readings.flatMap(({ flowPs, packetPs }) =>
    packetPs.map((timePs) => partsOf(timePs, flowPs, medianExcess)),
  );
  const normOf = (part: keyof Parts): number => meanOf(all, (parts) => parts[part] ** 4) ** (1 / 4);
  return { common: normOf('common'), behind: normOf('behind'), ahead: normOf('ahead') };
}

/**
 * What a cost is multiplied by at `horizon` times the size, if it grew by `growth` over the last `step` times. It grows
 * at most with the size, as a lower rate does, and at least not at all, as a slow start or one timeout.
 */
function factorAt(horizon: number, step: number, growth: number): Estimate {
  const bounded = Math.min(step, Math.max(1, growth || 1));
  // A controller that is still recovering follows a power of the size. One that has settled follows a line.
  const power = horizon ** (Math.log(bounded) / Math.log(step));
  const line = 1 + ((horizon - 1) * (1 - 1 / bounded)) / (1 - 1 / step);
  return { low: power, usual: Math.sqrt(power * line), high: line };
}

/** By transfer: its time beyond that of flows at `horizons` times its size in `larger`. */
export function extrapolate(
  smaller: readonly Reading[],
  larger: readonly Reading[],
  step: number,
  horizons: readonly number[],
): Estimate[] {
  const [before, after, medianExcess] = [sizesOf(smaller), sizesOf(larger), medianExcessOf(larger)];
  return larger.map(({ flowPs, packetPs: [lastPs] }, place) => {
    const parts = partsOf(lastPs, flowPs, medianExcess);
    const factors = PARTS.map((part) => factorAt(horizons[place], step, after[part] / before[part]));
    const at = (end: keyof Estimate, opposite: keyof Estimate): number =>
      sumOf(PARTS, (part, index) => parts[part] * (part === 'ahead' ? -factors[index][opposite] : factors[index][end]));
    return { low: at('low', 'high'), usual: at('usual', 'usual'), high: at('high', 'low') };
  });
}
