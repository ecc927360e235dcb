import { depthBytes, type PortDepth } from '../../../fabric/depth.js';
import type { PortTable } from '../port-table.js';
import { SharedBuffer } from './accounts.js';

interface Jam {
  /** When each pair that feeds it was last told. */
  readonly toldAtPs: Map<number, number>;
  sweptAtPs: number;
}

/** A pair that has sent nothing into a jam for this many round trips and queue times no longer counts. */
const MEMORY_SPANS = 2;

/** Finds the pairs of hosts that jam a last hop. Their packets wait in memory of their own, so that links stay free. */
export class BackPressure {
  readonly buffer: SharedBuffer;
  private readonly jams = new Map<number, Jam>();

  constructor(
    private readonly ports: PortTable,
    private readonly settings: { readonly threshold: PortDepth; readonly buffer: PortDepth },
    /** The lanes whose senders listen. */
    private readonly lanes: number,
    private readonly rttPs: number,
    rateGbps: number,
  ) {
    this.buffer = new SharedBuffer(depthBytes(settings.buffer, rateGbps), 1);
  }

  isJammed(port: number, lane: number): boolean {
    const { toHost, rateGbps } = this.ports.links[port].setup;
    return (
      toHost &&
      (this.lanes & (1 << lane)) !== 0 &&
      this.ports.dataBytes(port) > depthBytes(this.settings.threshold, rateGbps)
    );
  }

  /** For a packet that joins a jam. Gives the count of pairs to tell its sender of; 0 if that was told lately. */
  pairsToTell(port: number, connection: number, nowPs: number): number {
    const jam = this.jams.get(port) ?? { toldAtPs: new Map<number, number>(), sweptAtPs: nowPs };
    const { toldAtPs } = jam;
    this.jams.set(port, jam);
    if (nowPs - jam.sweptAtPs > this.rttPs) {
      const memoryPs = MEMORY_SPANS * (this.rttPs + this.ports.dataBytes(port) * this.ports.links[port].psPerByte);
      for (const [pair, atPs] of toldAtPs) if (nowPs - atPs > memoryPs) toldAtPs.delete(pair);
      jam.sweptAtPs = nowPs;
    }
    if (nowPs - (toldAtPs.get(connection) ?? -Infinity) < this.rttPs / 2) return 0;
    return toldAtPs.set(connection, nowPs).size;
  }
}
