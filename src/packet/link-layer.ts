import { PortColumn } from '../result/measurement.js';
import { frameLossOf } from '../topology/physical.js';
import { Link } from './link.js';
import type { Port } from './port.js';
import { FabricKind, kindOf, Lane, laneOf, Meta, TreeKind, Word } from './record.js';

/** What only some links need in order to send: faults, bit errors, retries, credits and a limit on packets per second. */
export class LinkLayer {
  /** By lane: the blocks of the far end's buffer that are spoken for. */
  private readonly usedBlocks: number[] = new Array(Lane.Count).fill(0);
  /** Retries have run out on a dead link, so frames are given up at once until one gets through. */
  private flushing = false;

  transmit(port: Port, record: number, startPs: number): void {
    const { pool, counts, retry, cablePs, packetGapPs, busyUntilPs } = port.link.setup;
    const meta = pool.words[record | Word.Meta];
    const bytes = meta & Meta.SizeMask;
    let atPs = startPs;
    let lost = this.isLost(port, bytes, atPs);
    // Go-back-N on one link throws away all that follows a bad frame, which comes to the same as waiting for its NACK.
    for (let replays = 0; lost && !this.flushing && replays < (retry?.replays ?? 0); replays++) {
      const nackPs = Math.ceil(bytes * port.link.psPerByte) + 2 * cablePs;
      atPs += port.link.lossRate === 1 ? Math.max(nackPs, retry?.timerPs ?? 0) : nackPs;
      counts.replays++;
      lost = this.isLost(port, bytes, atPs);
    }
    this.flushing = lost && port.link.lossRate === 1;
    const arrivalPs = port.occupy(meta, atPs);
    busyUntilPs[port.number] = Math.max(port.busyUntilPs, atPs + packetGapPs);
    if (lost) {
      // Credits are running counts, so those of a lost packet come back by themselves.
      port.drop(record, PortColumn.Lost);
      return;
    }
    this.changeCredit(port, laneOf(meta), bytes, startPs);
    port.post(record, port.link.mischief.length === 0 ? arrivalPs : this.meddle(port, record, arrivalPs, startPs));
  }

  /** Books a packet against the far end's buffer; or, if `bytes` is negative, frees its room. */
  changeCredit(port: Port, lane: number, bytes: number, nowPs: number): void {
    const { credits, counts } = port.link.setup;
    if (credits === undefined || (credits.lanes & (1 << lane)) === 0) return;
    this.usedBlocks[lane] += Math.sign(bytes) * Math.ceil(Math.abs(bytes) / credits.blockBytes);
    const isStarved = this.usedBlocks[lane] + credits.packetBlocks > credits.bufferBlocks;
    if (port.hold(isStarved ? port.paused | (1 << lane) : port.paused & ~(1 << lane), nowPs)) counts.creditStalls++;
  }

  /** May post a copy of the packet, which takes no link time. Gives the packet's own arrival. */
  private meddle(port: Port, record: number, duePs: number, nowPs: number): number {
    const { pool, ledger } = port.link.setup;
    const meta = pool.words[record | Word.Meta];
    let arrivalPs = duePs;
    // A scheduled fabric's own traffic is left alone: it holds whole packets, and its leaves keep it in order.
    if (kindOf(meta) >= FabricKind.Cells && kindOf(meta) < TreeKind.First) return duePs;
    for (const { duplicateRate, delayRate, delayPs } of port.link.mischief) {
      if (port.happens(delayRate)) arrivalPs += Math.ceil(port.draw() * delayPs);
      if (!port.happens(duplicateRate)) continue;
      const copy = pool.clone(record);
      ledger.injectedPackets++;
      this.changeCredit(port, laneOf(meta), meta & Meta.SizeMask, nowPs);
      port.post(copy, duePs);
      pool.releaseSlot(copy);
    }
    return arrivalPs;
  }

  private isLost(port: Port, bytes: number, nowPs: number): boolean {
    if (nowPs >= port.link.changesAtPs) port.link = new Link(port.link.setup, port.link.faults, nowPs);
    const { lossRate, setup } = port.link;
    return port.happens(lossRate) || (setup.hazard !== undefined && port.happens(frameLossOf(setup.hazard, bytes)));
  }
}
