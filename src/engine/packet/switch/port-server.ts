import { Flag } from '../../../protocol/header.js';
import { PortColumn } from '../../../result/measurement.js';
import type { Arrivals } from '../arrivals.js';
import type { Exchange } from '../exchange.js';
import type { Link } from '../link.js';
import type { Pool } from '../pool.js';
import { controlWins, PortState, type PortTable, PortWord } from '../port-table.js';
import { append, QueueWord, shift } from '../queue.js';
import { kindOf, Meta, RecordSize, TreeKind, VirtualLane, Word } from '../record.js';
import { Box } from '../scheduler.js';
import { packCharge, type SwitchBuffer } from './buffer.js';
import type { Egress } from './egress.js';

/** Once a packet has been routed, `Word.Port` makes way for the position of the next in its list. */
export enum ListWord {
  Next,
}

/** Times from a window's start must fit in 31 bits. */
enum Bound {
  Ps = 0x10000000,
}

const NO_BOXES = new Int32Array(Box.Words);

/** Until when `PortServer` can run a port with this link: it has two lanes, and needs nothing of the link layer. */
export function findPlainUntilPs({ setup, psPerByte, delayPs, packetGapPs, carefulFromPs }: Link): number {
  const isPlain = setup.weights.length === 2 && setup.credits === undefined && packetGapPs === 0;
  return isPlain && Number.isInteger(delayPs) && Meta.SizeMask * psPerByte + delayPs < Bound.Ps ? carefulFromPs : 0;
}

/**
 * Runs one port through one window, with its state in local variables. Packets that wait only within the window
 * stay where they are, in lists; those that wait beyond it are copied to the port's queues, and only those are booked.
 * One loop both schedules and posts the packets, since a separate loop for each is 8% slower.
 */
export class PortServer {
  /** By port index: the first of a port's arrivals, or the lists' end if it has only a backlog. All 0 between visits. */
  readonly firsts: Int32Array;
  private readonly pool: Pool;
  /** By ingress port index; all 0 between visits. */
  private readonly incomingBytes: Float64Array;
  /** By place in the mailbox that begins at `head`: the index of the port that a packet came by. */
  private ingresses = new Int32Array(0);
  private head = 0;
  private startPs = 0;
  private firstPort = 0;
  private buffer: SwitchBuffer | undefined = undefined;

  constructor(
    private readonly ports: PortTable,
    private readonly egress: Egress,
    private readonly otherThreads: Exchange | undefined,
    mostPorts: number,
  ) {
    this.pool = ports.pool;
    this.firsts = new Int32Array(mostPorts);
    this.incomingBytes = new Float64Array(mostPorts);
  }

  /** Whether a shared buffer would take all of these, even if no packet left, and none is a pause frame. Notes their ingress ports for `book`. */
  survey({ records, count, head }: Arrivals, firstPort: number, buffer: SwitchBuffer): boolean {
    if (this.ingresses.length < records.length) this.ingresses = new Int32Array(records.length);
    const { incomingBytes, ingresses, firsts } = this;
    const { words } = this.pool;
    this.head = head;
    let [allBytes, senders, hasRoom] = [0, 0, true];
    for (let index = 0; index < count; index++) {
      const record = records[index];
      const meta = words[record | Word.Meta];
      const ingress = words[record | Word.Port] - firstPort;
      if (kindOf(meta) >= TreeKind.First) hasRoom = false;
      else if ((meta & Meta.LaneMask) !== 0) {
        if (incomingBytes[ingress] === 0) firsts[senders++] = ingress;
        ingresses[(record - head) >> RecordSize.Shift] = ingress;
        incomingBytes[ingress] += meta & Meta.SizeMask;
        allBytes += meta & Meta.SizeMask;
      }
    }
    for (let index = 0; index < senders; index++) {
      const ingress = firsts[index];
      hasRoom &&= buffer.accounts[buffer.indexOf(ingress, VirtualLane.FirstData)].surelyAdmits(
        incomingBytes[ingress],
        allBytes,
      );
      incomingBytes[ingress] = 0;
      firsts[index] = 0;
    }
    return hasRoom;
  }

  /** Turns to a switch's window. A shared buffer must have passed `survey`. */
  begin(startPs: number, firstPort: number, buffer: SwitchBuffer | undefined): void {
    this.startPs = startPs;
    this.firstPort = firstPort;
    this.buffer = buffer;
  }

  /**
   * Takes the list of arrivals from `first`, whose end holds the window's last instant. Gives that end; or, if a packet
   * finds no room, that packet.
   */
  serve(port: number, first: number): number {
    const { pool, ports, startPs, buffer } = this;
    const link = ports.links[port];
    const row = ports.rowOf(port);
    const { psPerByte, scheduler } = link;
    const leadPs = link.leadPs < Bound.Ps ? link.leadPs | 0 : Bound.Ps;
    const delayPs = link.delayPs | 0;
    const boxes = scheduler === undefined ? NO_BOXES : scheduler.boxes;
    let { words, doubles } = pool;
    let busyPs = Math.max(-1, doubles[row >> 1] - startPs) | 0;
    let serving = words[row | PortWord.Serving];
    let controlBytes = doubles[(row | PortWord.Control | QueueWord.Bytes) >> 1];
    let dataBytes = doubles[(row | PortWord.Data | QueueWord.Bytes) >> 1];
    let peakBytes = 0;
    let controlFirst = 0;
    let controlLast = 0;
    let dataFirst = 0;
    let dataLast = 0;
    let sentBytes = 0;
    let sentPackets = 0;
    // The packet last sent, if it was never in a queue.
    let unbooked = 0;
    // The mailbox last posted to, and its window.
    let box = 0;
    let boxFromPs = 0;
    let boxUntilPs = 0;
    let next = first;
    for (;;) {
      const nextPs = words[next | Word.Time];
      let record = next;
      if (busyPs > nextPs) {
        if (next === pool.listEnd) break;
        const meta = words[record | Word.Meta];
        const bytes = meta & Meta.SizeMask;
        // A packet counts until its last bit has left.
        const neededBytes = bytes + (((serving ^ meta) & Meta.LaneMask) === 0 ? serving & Meta.SizeMask : 0);
        if ((meta & Meta.LaneMask) === 0) {
          if (controlBytes + neededBytes > link.controlLimitBytes) break;
          controlBytes += bytes;
          if (controlFirst === 0) controlFirst = record;
          else words[controlLast | ListWord.Next] = record;
          controlLast = record;
        } else {
          if (dataBytes + neededBytes > link.dataLimitBytes && buffer === undefined) break;
          dataBytes += bytes;
          if (dataBytes > peakBytes) peakBytes = dataBytes;
          if (dataFirst === 0) dataFirst = record;
          else words[dataLast | ListWord.Next] = record;
          dataLast = record;
        }
        next = words[record | ListWord.Next];
        words[record | ListWord.Next] = 0;
        continue;
      }
      let queue = 0;
      if (controlBytes > 0 && (dataBytes === 0 || controlWins(words, row))) {
        record = words[row | PortWord.Control];
        if (record !== 0) {
          queue = row | PortWord.Control;
        } else {
          record = controlFirst;
          controlFirst = words[record | ListWord.Next];
        }
        controlBytes -= words[record | Word.Meta] & Meta.SizeMask;
      } else if (dataBytes > 0) {
        record = words[row | PortWord.Data];
        if (record !== 0) {
          queue = row | PortWord.Data;
          buffer?.replaceServing(port - this.firstPort, doubles[record >> 1], 0);
        } else {
          record = dataFirst;
          dataFirst = words[record | ListWord.Next];
        }
        if (dataBytes > link.markFromBytes)
          this.egress.considerMarking(port, link, record, dataBytes, startPs + busyPs);
        dataBytes -= words[record | Word.Meta] & Meta.SizeMask;
      } else {
        if (next === pool.listEnd) break;
        next = words[record | ListWord.Next];
        busyPs = nextPs;
      }

      serving = words[record | Word.Meta];
      unbooked = queue === 0 ? record : 0;
      const takenPs = Math.ceil((serving & Meta.SizeMask) * psPerByte) | 0;
      const arrivalPs = (busyPs + Math.min(takenPs, leadPs) + delayPs) | 0;
      busyPs = (busyPs + takenPs) | 0;
      sentBytes = (sentBytes + (serving & Meta.SizeMask)) | 0;
      sentPackets++;
      if (serving & (Flag.Opening << Meta.HeaderShift)) ports.count(port, PortColumn.Connections);
      let copy = boxes[box | Box.Tail];
      if (arrivalPs < boxUntilPs && copy !== boxes[box | Box.End]) {
        boxes[box | Box.Tail] = copy + Word.Count;
        words[copy | Word.Port] = words[row | PortWord.PeerPort];
        words[copy | Word.Time] = arrivalPs - boxFromPs;
      } else if (scheduler !== undefined) {
        copy = scheduler.reserve(words[row | PortWord.PeerMember], words[row | PortWord.PeerPort], startPs + arrivalPs);
        ({ words, doubles } = pool);
        box = scheduler.lastBox;
        boxFromPs = (arrivalPs - scheduler.lastTimePs) | 0;
        boxUntilPs = (boxFromPs + scheduler.windowPs) | 0;
      } else {
        this.otherThreads?.post(record, words[row | PortWord.PeerPort], startPs + arrivalPs);
        ({ words, doubles } = pool);
        copy = pool.scratch;
      }
      doubles[(copy >> 1) | 1] = doubles[(record >> 1) | 1];
      doubles[(copy >> 1) | 2] = doubles[(record >> 1) | 2];
      doubles[(copy >> 1) | 3] = doubles[(record >> 1) | 3];
      if (queue !== 0) shift(pool, queue);
    }
    if (sentPackets > 0) doubles[row >> 1] = startPs + busyPs;
    if (peakBytes > 0 && peakBytes > ports.peakBytes[port]) ports.peakBytes[port] = peakBytes;
    words[row | PortWord.Serving] = serving;
    words[row | PortWord.State] =
      (words[row | PortWord.State] & ~PortState.Lanes) |
      (Number(controlBytes > 0) << VirtualLane.Control) |
      (Number(dataBytes > 0) << VirtualLane.FirstData);
    doubles[(row | PortWord.Control | QueueWord.Bytes) >> 1] = controlBytes;
    doubles[(row | PortWord.Data | QueueWord.Bytes) >> 1] = dataBytes;
    ports.countSent(port, row, sentBytes, sentPackets);
    if (buffer !== undefined && unbooked !== 0)
      buffer.replaceServing(port - this.firstPort, busyPs > words[next | Word.Time] ? this.book(unbooked) : 0, 0);
    if (controlFirst !== 0) this.keep(row | PortWord.Control, controlFirst);
    if (dataFirst !== 0) this.keep(row | PortWord.Data, dataFirst);
    return next;
  }

  /** Deals with a packet for which `serve` had no room. */
  overflow(port: number, record: number): void {
    const { egress } = this;
    const victim = egress.chooseVictim(port, record);
    if (egress.trimOrDrop(port, victim)) egress.enqueueControl(port, victim);
  }

  private keep(queue: number, first: number): void {
    const { pool } = this;
    for (let record = first; record !== 0; record = pool.words[record | ListWord.Next]) {
      const copy = append(pool, queue);
      pool.copyPacket(record, copy);
      pool.doubles[copy >> 1] = this.book(record);
    }
  }

  /** Gives the charge of a packet in the mailbox. */
  private book(record: number): number {
    const meta = this.pool.words[record | Word.Meta];
    if (this.buffer === undefined || (meta & Meta.LaneMask) === 0) return 0;
    const account = this.buffer.indexOf(
      this.ingresses[(record - this.head) >> RecordSize.Shift],
      VirtualLane.FirstData,
    );
    this.buffer.accounts[account].admit(meta & Meta.SizeMask, 0, Infinity, 0);
    return packCharge(account, meta & Meta.SizeMask);
  }
}
