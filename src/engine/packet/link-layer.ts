// What only some links need in order to send: faults, bit errors, retries, credits and a limit on packets per second.
import { PortColumn } from '../../result/measurement.js';
import { frameLossRate } from '../../topology/physical.js';
import { Link } from './link.js';
import { QueueDouble } from './queue.js';
import { FabricKind, kindOf, laneOf, Meta, TreeKind, Word } from './record.js';

/** What the link layer needs of a port. */
interface Transmitter {
  readonly link: Link;
  readonly number: number;
  readonly paused: number;
  readonly busyUntilPs: number;
  flushing: boolean;
  queueOf(lane: number): number;
  draw(): number;
  happens(chance: number): boolean;
  changeLink(link: Link): void;
  occupy(meta: number, startPs: number): number;
  post(record: number, timePs: number): void;
  hold(lanes: number, nowPs: number): boolean;
  drop(record: number, column: PortColumn): void;
}

export function transmitThroughLinkLayer(port: Transmitter, record: number, startPs: number): void {
  const meta = port.link.pool.words[record | Word.Meta];
  if (startPs >= port.link.troubledFromPs) {
    transmitThroughTrouble(port, record, meta, startPs);
    return;
  }
  const arrivalPs = occupyWithGap(port, meta, startPs);
  changeCredit(port, laneOf(meta), meta & Meta.SizeMask, startPs);
  port.post(record, arrivalPs);
}

/** Books a packet against the far end's buffer; or, if `bytes` is negative, frees its room. */
export function changeCredit(port: Transmitter, lane: number, bytes: number, nowPs: number): void {
  const { credits, counts, pool } = port.link.setup;
  if (credits === undefined || (credits.lanes & (1 << lane)) === 0) return;
  const at = (port.queueOf(lane) >> 1) | QueueDouble.UsedBlocks;
  const blocks = Math.ceil(Math.abs(bytes) / credits.blockBytes);
  const usedBlocks = pool.doubles[at] + (bytes < 0 ? -blocks : blocks);
  pool.doubles[at] = usedBlocks;
  const isStarved = usedBlocks + credits.packetBlocks > credits.bufferBlocks;
  const paused = isStarved ? port.paused | (1 << lane) : port.paused & ~(1 << lane);
  if (paused !== port.paused && port.hold(paused, nowPs)) counts.creditStalls++;
}

function occupyWithGap(port: Transmitter, meta: number, atPs: number): number {
  const arrivalPs = port.occupy(meta, atPs);
  const { packetGapPs, busyUntilPs } = port.link.setup;
  if (packetGapPs > 0) busyUntilPs[port.number] = Math.max(port.busyUntilPs, atPs + packetGapPs);
  return arrivalPs;
}

function transmitThroughTrouble(port: Transmitter, record: number, meta: number, startPs: number): void {
  const { counts, retry, cablePs } = port.link.setup;
  const bytes = meta & Meta.SizeMask;
  let atPs = startPs;
  let lost = isLost(port, bytes, atPs);
  // Go-back-N on one link throws away all that follows a bad frame, which comes to the same as waiting for its NACK.
  for (let replays = 0; lost && !port.flushing && replays < (retry?.replays ?? 0); replays++) {
    const nackPs = Math.ceil(bytes * port.link.psPerByte) + 2 * cablePs;
    atPs += port.link.lossRate === 1 ? Math.max(nackPs, retry?.timerPs ?? 0) : nackPs;
    counts.replays++;
    lost = isLost(port, bytes, atPs);
  }
  port.flushing = lost && port.link.lossRate === 1;
  const arrivalPs = occupyWithGap(port, meta, atPs);
  if (lost) {
    // Credits are running counts, so those of a lost packet come back by themselves.
    port.drop(record, PortColumn.Lost);
    return;
  }
  changeCredit(port, laneOf(meta), bytes, startPs);
  port.post(record, port.link.impairments.length === 0 ? arrivalPs : impair(port, record, arrivalPs, startPs));
}

/** May post a copy of the packet, which takes no link time. Gives the packet's own arrival. */
function impair(port: Transmitter, record: number, duePs: number, nowPs: number): number {
  const { pool, ledger } = port.link.setup;
  const meta = pool.words[record | Word.Meta];
  let arrivalPs = duePs;
  // A scheduled fabric's own traffic is left alone: it holds whole packets, and its leaves keep it in order.
  if (kindOf(meta) >= FabricKind.Cells && kindOf(meta) < TreeKind.First) return duePs;
  for (const { duplicateRate, delayRate, delayPs } of port.link.impairments) {
    if (port.happens(delayRate)) arrivalPs += Math.ceil(port.draw() * delayPs);
    if (!port.happens(duplicateRate)) continue;
    const copy = pool.clone(record);
    ledger.injectedPackets++;
    changeCredit(port, laneOf(meta), meta & Meta.SizeMask, nowPs);
    port.post(copy, duePs);
    pool.releaseSlot(copy);
  }
  return arrivalPs;
}

function isLost(port: Transmitter, bytes: number, nowPs: number): boolean {
  if (nowPs >= port.link.changesAtPs) port.changeLink(new Link(port.link.setup, port.link.faults, nowPs));
  const { lossRate, setup } = port.link;
  return port.happens(lossRate) || (setup.hazard !== undefined && port.happens(frameLossRate(setup.hazard, bytes)));
}
