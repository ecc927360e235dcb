import { bytesIn, PS_PER_US } from '../core/units.js';
import { portName } from '../topology/names.js';
import { linkOf, type Topology } from '../topology/topology.js';
import { type Measurement, PortColumn, portValue } from './measurement.js';
import type { LinkRow } from './result.js';

/** Questions about a run's per-port counters. */
export class LinkCounters {
  readonly portCount: number;

  constructor(
    readonly topology: Topology,
    private readonly measurement: Measurement,
    readonly durationPs: number,
  ) {
    this.portCount = topology.peerOfPort.length;
  }

  value(port: number, column: PortColumn): number {
    return portValue(this.measurement, port, column);
  }

  /** Bytes sent over the whole run, as a share of what the link's full rate allows. Counters run on a little past the finish. */
  utilisation(port: number): number {
    const capacityBytes = bytesIn(this.durationPs, linkOf(this.topology, port).rateGbps);
    return capacityBytes > 0 ? Math.min(1, this.value(port, PortColumn.SentBytes) / capacityBytes) : 0;
  }

  ports(accepts: (port: number) => boolean): number[] {
    const ports: number[] = [];
    for (let port = 0; port < this.portCount; port++) if (accepts(port)) ports.push(port);
    return ports;
  }

  /** The port that scores highest; of equals, the first. */
  highest(score: (port: number) => number): number {
    let best = 0;
    for (let port = 1; port < this.portCount; port++) if (score(port) > score(best)) best = port;
    return best;
  }

  total(ports: readonly number[], column: PortColumn): number {
    return ports.reduce((sum, port) => sum + this.value(port, column), 0);
  }

  name(port: number): string {
    return portName(this.topology, port);
  }

  *rows(): Generator<LinkRow> {
    for (let port = 0; port < this.portCount; port++) {
      const { tier, rateGbps } = linkOf(this.topology, port);
      yield {
        link: this.name(port),
        tier,
        rateGbps,
        bytes: this.value(port, PortColumn.SentBytes),
        packets: this.value(port, PortColumn.SentPackets),
        utilisation: this.utilisation(port),
        connections: this.value(port, PortColumn.Connections),
        marked: this.value(port, PortColumn.Marked),
        trimmed: this.value(port, PortColumn.Trimmed),
        dropped: this.value(port, PortColumn.Dropped),
        lost: this.value(port, PortColumn.Lost),
        pauses: this.value(port, PortColumn.Pauses),
        pausedUs: this.value(port, PortColumn.PausedPs) / PS_PER_US,
        peakQueueBytes: this.value(port, PortColumn.PeakQueueBytes),
      };
    }
  }
}
