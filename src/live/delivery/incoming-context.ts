import { PS_PER_US } from '../../core/units.js';
import type { CreditPacer } from '../../protocol/credit-pacer.js';
import { ahead, type ControlOutlet, Flag, Header, PacketKind } from '../../protocol/header.js';
import { Receiver, Reception } from '../../protocol/receiver.js';
import { type FlatPacket, PdsFlag } from '../../protocol/wire/flat-packet.js';
import { ControlType, NackCode, PdsType } from '../../protocol/wire/pds.js';
import { Opcode } from '../../protocol/wire/ses.js';
import type { SourceRoute } from '../address.js';
import { MOST_PAYLOAD_BYTES } from '../link/frame.js';
import type { Arrival } from '../link/link.js';
import type { Budget } from './budget.js';
import { HeldResponses } from './held-responses.js';
import { Partials } from './partials.js';
import { answerTo, type Executor, refuse, respond } from './response.js';
import type { Station } from './station.js';
import { nominalPacketBytes, PSN_RANGE, UNIT_BYTES, unitsAhead } from './tuning.js';

interface IncomingSetup {
  readonly station: Station;
  readonly executor: Executor;
  readonly pacer: CreditPacer;
  readonly budgets: { readonly responses: Budget; readonly partials: Budget };
  readonly name: string;
  readonly id: number;
  readonly startPsn: number;
}

const SELECTIVE_PACKETS = 64;
/** ACKs are spared only to spare a core. A slow sender has a small window, of which waiting would hold too much. */
const MOST_ACK_GAP_PS = 500 * PS_PER_US;

function isOrdered({ type, flags }: FlatPacket): boolean {
  return type === PdsType.Control
    ? (flags & PdsFlag.IsRod) !== 0
    : type === PdsType.RodRequest || type === PdsType.RodCcRequest;
}

function asksForCredit({ type, next }: FlatPacket): boolean {
  return type === PdsType.Control ? next === ControlType.CreditRequest : type >= PdsType.RudCcRequest;
}

/** The target's end of a delivery context: the protocol's `Receiver`, with a wire and the responses that it owes. */
export class IncomingContext implements ControlOutlet {
  readonly outgoing = new Header();
  readonly peerId: number;
  /** Where its first packet came from. */
  readonly route: SourceRoute;
  silentTicks = 0;
  private grantedQuanta = 0;
  private nowPs = 0;
  private ackedPs = 0;
  private readonly isOrdered: boolean;
  private readonly hasCredit: boolean;
  private readonly header = new Header();
  private readonly receiver: Receiver;
  private readonly held: HeldResponses;
  private readonly partials: Partials;

  /** `cause` is the link's one `Arrival`, and so always the packet at hand. */
  constructor(
    readonly setup: IncomingSetup,
    private readonly cause: Arrival,
  ) {
    const { station, id, startPsn, budgets } = setup;
    this.peerId = cause.packet.sourceContext;
    this.route = cause.routeTo(cause.port);
    this.isOrdered = isOrdered(cause.packet);
    this.hasCredit = asksForCredit(cause.packet);
    this.held = new HeldResponses(budgets.responses);
    this.partials = new Partials(budgets.partials);
    this.receiver = new Receiver({
      outlet: this,
      connection: id,
      peer: 0,
      firstPsn: startPsn,
      pacer: this.hasCredit ? setup.pacer : undefined,
      settings: station.tuning.buildTransport(this.isOrdered ? 'rod' : 'rud', this.hasCredit),
    });
  }

  /** Whether the packet's number and mode are possible. */
  fits(packet: FlatPacket): boolean {
    const { psn, type, psnOffset } = packet;
    const lead = ahead(psn, this.receiver.expectedPsn);
    // An initiator clears only what we have, and stays within the range from there.
    const clears =
      type === PdsType.Control || (psnOffset < 0 && psnOffset >= -PSN_RANGE.packets && lead + psnOffset < 0);
    return lead < PSN_RANGE.packets && lead >= -2 * PSN_RANGE.packets && clears && isOrdered(packet) === this.isOrdered;
  }

  isWholeBefore(psn: number): boolean {
    return psn === this.receiver.expectedPsn;
  }

  onPacket(nowPs: number): void {
    const { header, receiver, cause } = this;
    const { packet, trimmed } = cause;
    const isData = packet.type !== PdsType.Control;
    this.silentTicks = 0;
    this.nowPs = nowPs;
    header.kind = isData ? PacketKind.Data : PacketKind.RequestToSend;
    header.psn = packet.psn;
    header.flags = (cause.marked ? Flag.Marked : 0) | (trimmed ? Flag.Trimmed : 0);
    if (packet.flags & PdsFlag.AckRequest || nowPs - this.ackedPs > MOST_ACK_GAP_PS) header.flags |= Flag.AckRequest;
    // Nothing vouches for a trimmed packet, so it changes nothing.
    if (!trimmed && asksForCredit(packet)) header.creditQuanta = this.readDemand(packet);
    if (isData && !trimmed && !this.deliver()) return;
    if (receiver.receive(nowPs, header) === Reception.Duplicate) this.setup.station.counters.duplicates++;
  }

  /** The receiver answers the packet at hand. */
  sendControl(): void {
    const { outgoing, cause } = this;
    const { link } = this.setup.station;
    if (outgoing.kind === PacketKind.Ack) this.sendAck();
    else if (cause.trimmed) {
      cause.packet.psn = outgoing.psn;
      refuse(link, cause, NackCode.Trimmed, this.setup.id);
    } else refuse(link, cause, NackCode.OutOfOrder, this.setup.id, outgoing.psn);
  }

  grant(entropy: number, quanta: number): void {
    this.grantedQuanta = quanta;
    this.tell(ControlType.Credit, entropy, quanta & 0xffffff);
  }

  /** A control packet that answers nothing. */
  tell(type: ControlType, entropy: number, word = 0): void {
    const { link } = this.setup.station;
    const packet = link.outgoing;
    packet.type = PdsType.Control;
    packet.next = type;
    packet.flags = 0;
    packet.psn = this.setup.startPsn;
    packet.sourceContext = this.setup.id;
    packet.targetContext = this.peerId;
    packet.word = word;
    link.answer(this.route, entropy);
  }

  release(): void {
    this.held.clear();
    this.partials.clear();
  }

  /** One packet can ask for a window at most, or it could bring about any number of grants. */
  private readDemand({ word }: FlatPacket): number {
    const mostQuanta = Math.ceil(this.setup.station.tuning.windowBytes / UNIT_BYTES);
    return (this.grantedQuanta + Math.min(mostQuanta, unitsAhead(word, this.grantedQuanta))) | 0;
  }

  /** Has the packet carried out, if it is new and its turn. False if it must come again. */
  private deliver(): boolean {
    const { header, receiver, cause, held } = this;
    const { station, executor, budgets, id } = this.setup;
    const { packet } = cause;
    const { psn } = packet;
    held.clearUpTo((psn + packet.psnOffset) | 0);
    header.wireBytes = nominalPacketBytes(
      packet.opcode === Opcode.Read ? Math.min(MOST_PAYLOAD_BYTES, packet.messageBytes) : cause.payload.length,
    );
    if (receiver.has(psn) || (this.isOrdered && psn !== receiver.expectedPsn)) return true;
    // A context that holds nothing may always hold one more, or others could keep it from ever clearing.
    const hasRoom =
      budgets.responses.hasRoomFor(MOST_PAYLOAD_BYTES) ||
      (psn === receiver.expectedPsn && (held.isEmpty || ahead(psn, held.firstPsn) < 0));
    const outcome = hasRoom ? executor.execute(cause, this.partials) : 'no-room';
    if (outcome === 'no-room') {
      station.counters.dropped.noRoom++;
      refuse(station.link, cause, NackCode.NoRoom, id);
      return false;
    }
    if (outcome !== 'done') {
      held.hold(psn, outcome);
      header.flags |= Flag.AckRequest;
    }
    return true;
  }

  /** A packet whose response is held is acknowledged only together with it. So a lost response is a lost packet. */
  private sendAck(): void {
    const { outgoing: ack, cause, held } = this;
    const { link } = this.setup.station;
    const answersData = (ack.flags & Flag.AnswersRequest) === 0;
    const response = answersData ? held.get(ack.psn) : undefined;
    const packet = answerTo(link, cause, PdsType.AckCc, this.setup.id);
    const firstOpenPsn =
      !held.isEmpty && ahead(held.firstPsn, ack.cumulativePsn) < 0 ? held.firstPsn : ack.cumulativePsn;
    const basePsn = held.isEmpty ? ack.selectiveBasePsn : (ack.psn - SELECTIVE_PACKETS + 1) | 0;
    const ownPsn = answersData ? ack.psn : undefined;
    this.ackedPs = this.nowPs;
    packet.flags |= (answersData ? 0 : PdsFlag.AnswersProbe) | (held.isEmpty ? 0 : PdsFlag.WantsClear);
    packet.psn = (firstOpenPsn - 1) | 0;
    packet.psnOffset = answersData ? ahead(ack.psn, packet.psn) : 0;
    packet.psnRange = PSN_RANGE.packets / PSN_RANGE.unit;
    packet.selectiveOffset = ahead(basePsn, packet.psn);
    packet.selectiveLow = held.isEmpty ? ack.selectiveLow : this.settledBits(basePsn, ownPsn);
    packet.selectiveHigh = held.isEmpty ? ack.selectiveHigh : this.settledBits(basePsn + 32, ownPsn);
    packet.receivedUnits = (ack.receivedBytes >>> 0) / UNIT_BYTES;
    packet.outOfOrderCount = ack.outOfOrderCount;
    if (answersData && (response || !cause.trimmed)) respond(link, cause, response);
    else link.answer(cause, cause.entropy);
  }

  private settledBits(firstPsn: number, ownPsn: number | undefined): number {
    let bits = 0;
    for (let bit = 0; bit < 32; bit++) {
      const psn = (firstPsn + bit) | 0;
      if (psn === ownPsn || (this.receiver.has(psn) && this.held.get(psn) === undefined)) bits |= 1 << bit;
    }
    return bits;
  }
}
