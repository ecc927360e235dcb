import { InputError } from '../core/errors.js';
import type { Random } from '../core/random.js';
import { psPerByte } from '../core/units.js';
import type { JobContext } from './patterns.js';

export interface SizeDistribution {
  readonly meanBytes: number;
  draw(random: Random): number;
}

interface PoissonTraffic {
  /** Payload offered by each rank, as a share of its line rate. */
  readonly load: number;
  readonly lineRateGbps: number;
  readonly durationPs: number;
  readonly sizes: SizeDistribution;
  /** Whether the messages of a pair of ranks queue on one connection, rather than each opening its own. */
  readonly reuseConnections: boolean;
}

export function fixedSize(bytes: number): SizeDistribution {
  return { meanBytes: bytes, draw: () => bytes };
}

export function exponentialSizes(meanBytes: number): SizeDistribution {
  return { meanBytes, draw: (random) => Math.max(1, Math.round(random.exponential(meanBytes))) };
}

export interface SizePoint {
  readonly bytes: number;
  /** The share of flows that are at most this long. */
  readonly cumulative: number;
}

function pointBelow(points: readonly SizePoint[], index: number): SizePoint {
  return points[index - 1] ?? { bytes: points[0].bytes, cumulative: 0 };
}

/** The size that a `share` of flows, below 1, do not exceed. */
export function sizeAt(points: readonly SizePoint[], share: number): number {
  const index = points.findIndex((point) => point.cumulative > share);
  const [low, high] = [pointBelow(points, index), points[index]];
  return low.bytes + ((high.bytes - low.bytes) * (share - low.cumulative)) / (high.cumulative - low.cumulative);
}

/** Sizes are spread evenly between points. The first point's share all has that point's size. */
export function tabulatedSizes(points: readonly SizePoint[]): SizeDistribution {
  const below = (index: number): SizePoint => pointBelow(points, index);
  let meanBytes = 0;
  for (const [index, point] of points.entries()) {
    if (point.bytes < below(index).bytes || point.cumulative < below(index).cumulative) {
      throw new InputError('expected sizes and cumulative shares that never fall.', ['sizes', index]);
    }
    meanBytes += ((point.cumulative - below(index).cumulative) * (point.bytes + below(index).bytes)) / 2;
  }
  if (points[points.length - 1].cumulative !== 1) {
    throw new InputError('expected the last cumulative share to be 1.', ['sizes', points.length - 1]);
  }
  if (meanBytes === 0) throw new InputError('expected some flows of more than zero bytes.', ['sizes']);
  return { meanBytes, draw: (random) => Math.max(1, Math.round(sizeAt(points, random.fraction()))) };
}

/** Each rank starts flows at random times, to other ranks drawn uniformly. */
export function addPoisson({ builder, endpoints, random }: JobContext, traffic: PoissonTraffic): void {
  const { sizes, durationPs } = traffic;
  const meanGapPs = (sizes.meanBytes * psPerByte(traffic.lineRateGbps)) / traffic.load;
  let flows = 0;
  builder.expectFlows((endpoints.length * durationPs) / meanGapPs);
  for (const [rank, source] of endpoints.entries()) {
    const connections = new Map<number, number>();
    for (let atPs = random.exponential(meanGapPs); atPs < durationPs; atPs += random.exponential(meanGapPs)) {
      const destination = endpoints[(rank + 1 + random.below(endpoints.length - 1)) % endpoints.length];
      const connection = connections.get(destination) ?? builder.connect(source, destination);
      if (traffic.reuseConnections) connections.set(destination, connection);
      builder.send(connection, sizes.draw(random), Math.floor(atPs));
      flows++;
    }
  }
  if (flows === 0) throw new InputError('no flow arrives in so short a time at this load.', ['duration']);
}
