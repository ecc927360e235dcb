import { randomInt } from 'node:crypto';
import { Random } from '../../core/random.js';
import { PS_PER_S } from '../../core/units.js';
import { Mixed } from '../../protocol/balancers/mixed.js';
import { OneLivePath } from '../../protocol/balancers/one-live-path.js';
import { Feedback } from '../../protocol/congestion.js';
import { ahead, Flag, Header, PacketKind } from '../../protocol/header.js';
import { Sender, type SenderOutlet } from '../../protocol/sender.js';
import { type FlatPacket, PdsFlag } from '../../protocol/wire/flat-packet.js';
import { ControlType, NackCode, NextHeader, PdsType } from '../../protocol/wire/pds.js';
import { ReturnCode } from '../../protocol/wire/ses.js';
import { formatAddress, type SourceRoute } from '../address.js';
import { Clock } from '../clock.js';
import { refusalBy, TransportError, unreachableError } from '../errors.js';
import { NO_PAYLOAD } from '../link/framer.js';
import type { Arrival } from '../link/link.js';
import type { Operation } from './operation.js';
import { SendQueue } from './send-queue.js';
import type { Station } from './station.js';
import { type ContextKind, IDLE_PS, type Mode, PSN_RANGE, TICK_PS, UNIT_BYTES, unitsAhead } from './tuning.js';

export interface ContextOwner {
  /** It takes no more operations. Those that it gives back were never sent. */
  onRetired(context: OutgoingContext, operations: readonly Operation[]): void;
  onGone(context: OutgoingContext): void;
}

interface OutgoingSetup {
  readonly station: Station;
  readonly owner: ContextOwner;
  readonly name: string;
  readonly id: number;
  readonly route: SourceRoute;
  readonly lane: ContextKind;
}

/** After so many packets the sockets are read again. */
const BURST_PACKETS = 32;
const CLOSE_TRIES = 6;
/** A context is replaced long before its sequence numbers come round, or its picoseconds stop being exact. */
const LIFE = { packets: 2 ** 30, ps: 3600 * PS_PER_S };

function randomWord(): number {
  return randomInt(2 ** 32) | 0;
}

/** The initiator's end of a delivery context: the protocol's `Sender`, with a clock and a wire. RUDI has one too, of which its target knows nothing. */
export class OutgoingContext implements SenderOutlet {
  readonly outgoing = new Header();
  readonly feedback = new Feedback();
  readonly name: string;
  readonly id: number;
  readonly route: SourceRoute;
  readonly lane: ContextKind;
  private readonly station: Station;
  private readonly owner: ContextOwner;
  private readonly mode: Mode;
  private readonly hasCredit: boolean;
  private readonly header = new Header();
  private readonly queue = new SendQueue();
  private readonly clock = new Clock(() => this.onAlarm());
  private sender: Sender;
  private startPsn = randomWord();
  /** 0 until an answer brings it. */
  private peerId = 0;
  /** A target with a key will name another first number, so more than one packet would be wasted. */
  private expectsNewStart: boolean;
  private rangePackets = PSN_RANGE.assumed;
  /** The peer's counts, with the bits that the wire leaves out. */
  private receivedUnits = 0;
  private grantedQuanta = 0;
  private heardPs = 0;
  /** Since the last answer that showed progress, or a reason for none. */
  private silentTicks = 0;
  /** While the peer has no room. */
  private pausedUntilPs = 0;
  private pausePs = 0;
  private wantsToClose = false;
  private closeTries = 0;
  private closeAgainPs = Infinity;

  constructor({ station, owner, name, id, route, lane }: OutgoingSetup) {
    const mode = lane === 'rud-messages' ? 'rud' : lane;
    this.lane = lane;
    this.station = station;
    this.owner = owner;
    this.name = name;
    this.id = id;
    this.route = route;
    this.mode = mode;
    this.hasCredit = mode !== 'rudi' && station.settings.congestion !== 'nscc';
    this.expectsNewStart = mode !== 'rudi' && station.link.protection.startPsnOf(id) !== undefined;
    this.sender = this.newSender();
  }

  /** Its target may have forgotten it, if we have not run for long. */
  get isStale(): boolean {
    return this.queue.isEmpty && this.clock.nowPs - this.heardPs > IDLE_PS;
  }

  submit(operation: Operation): void {
    this.queue.push(operation);
    this.pump();
  }

  /** Once all is acknowledged. */
  close(): void {
    this.wantsToClose = true;
    this.pump();
  }

  fail(error: unknown): void {
    const operations = this.queue.drain();
    this.clock.stop();
    this.owner.onRetired(this, []);
    this.owner.onGone(this);
    for (const operation of operations) operation.fail(error);
  }

  /** Silence is counted in ticks, so that a stall of our own is not blamed on the peer. */
  onTick(): void {
    const { settings, link } = this.station;
    if (this.isStale) this.close();
    else if (!this.queue.isEmpty && ++this.silentTicks * TICK_PS > settings.peerTimeoutPs)
      this.fail(unreachableError(this.route, settings.peerTimeoutPs, this.heardPs > 0, link.lastRefusal));
  }

  /** False if it makes no sense here. */
  onAnswer(arrival: Arrival): boolean {
    const { packet } = arrival;
    if (this.closeTries > 0) {
      const endsIt =
        packet.type === PdsType.Ack || (packet.type === PdsType.Nack && packet.nackCode === NackCode.UnknownContext);
      if (endsIt) this.fail(undefined);
      return true;
    }
    const nowPs = this.clock.nowPs;
    const { basePsn } = this.sender;
    if (packet.type === PdsType.Ack) return this.onRefusal(packet);
    if (packet.type === PdsType.Nack && this.endsOnNack(packet)) return true;
    const isSound =
      packet.type === PdsType.Control
        ? this.onControl(nowPs, packet)
        : packet.type === PdsType.Nack
          ? this.onNack(nowPs, arrival)
          : this.onAck(nowPs, arrival);
    if (!isSound) return false;
    this.heardPs = nowPs;
    const isHeldBack = packet.type === PdsType.Nack && packet.nackCode !== NackCode.OutOfOrder;
    if (isHeldBack || !this.sender.awaits(basePsn)) this.silentTicks = 0;
    this.pump();
    return true;
  }

  /** The sender asks how things stand, and for credit. */
  sendControl(): void {
    if (this.mode === 'rudi') return;
    this.control(this.hasCredit ? ControlType.CreditRequest : ControlType.Probe, this.outgoing.psn);
  }

  onMessageSent(): void {}

  onMessageAcknowledged(): void {
    const { operation, isLast } = this.queue.shiftSlice();
    this.pausePs = 0;
    if (isLast && !operation.complete())
      operation.fail(refusalBy(formatAddress(this.route), ReturnCode.UnsupportedSize));
  }

  /** Without a switch nothing marks or trims, so a loss must shrink the window as a timeout does. */
  onLossInferred(packets: number, byTimeout: boolean): void {
    if (!byTimeout) this.shrinkWindow(packets * this.station.tuning.packetBytes);
  }

  private shrinkWindow(bytes: number): void {
    this.feedback.bytes = bytes;
    this.sender.controller.onTimeout?.(this.feedback);
  }

  private newSender(): Sender {
    const { tuning, link } = this.station;
    const connection = tuning.buildConnection({
      random: new Random(randomWord()),
      entropyValues: link.countEntropyValues(this.route),
    });
    return new Sender({
      outlet: this,
      connection: this.id,
      peer: 0,
      firstPsn: this.startPsn,
      expectedBytes: tuning.windowBytes,
      settings: tuning.buildTransport(this.mode, this.hasCredit),
      controller: tuning.buildController(connection, this.hasCredit),
      balancer: this.mode === 'rod' ? new OneLivePath(connection.ownEntropy) : new Mixed(connection),
    });
  }

  private onAlarm(): void {
    const nowPs = this.clock.nowPs;
    if (this.sender.deadlinePs <= nowPs) this.sender.onDeadline(nowPs);
    this.pump();
  }

  private pump(): void {
    const { sender, queue, clock } = this;
    const nowPs = clock.nowPs;
    const isYoung = nowPs < LIFE.ps && ahead(sender.basePsn, this.startPsn) < LIFE.packets;
    let readyAtPs = 0;
    for (let sent = 0; sent <= BURST_PACKETS && readyAtPs <= nowPs; sent++) {
      if (sent > 0) this.transmit(nowPs);
      queue.feed(sender, nowPs, this.station.tuning.windowBytes, this.rangePackets, isYoung);
      readyAtPs =
        this.expectsNewStart && sender.inFlightBytes > 0 ? Infinity : Math.max(sender.readyAtPs, this.pausedUntilPs);
    }
    if (sender.isIdle && (this.wantsToClose || !isYoung)) this.goOnClosing(nowPs);
    else clock.wakeBy(Math.min(readyAtPs, sender.deadlinePs));
  }

  private transmit(nowPs: number): void {
    const { header, mode, hasCredit } = this;
    const { link, settings, counters } = this.station;
    const packet = link.outgoing;
    this.sender.transmit(nowPs, header, 1);
    const { operation, firstPsn } = this.queue.sliceOf(header.message);
    const payload = operation.describe(packet, ahead(header.psn, firstPsn));
    const isResent = (header.flags & Flag.Resent) !== 0;
    packet.jobId = settings.jobId;
    packet.initiator = link.place.port;
    packet.flags = isResent ? PdsFlag.Resent : 0;
    packet.psn = header.psn;
    if (mode === 'rudi') packet.type = PdsType.RudiRequest;
    else {
      packet.type = (hasCredit ? PdsType.RudCcRequest : PdsType.RudRequest) + Number(mode === 'rod');
      if (header.flags & Flag.AckRequest) packet.flags |= PdsFlag.AckRequest;
      packet.psnOffset = ahead(this.sender.basePsn - 1, header.psn);
      packet.word = header.creditQuanta & 0xffffff;
      this.nameContexts(packet);
    }
    if (isResent) counters.retransmitted++;
    link.send(this.route, header.entropy, payload, isResent);
  }

  private nameContexts(packet: FlatPacket): void {
    packet.sourceContext = this.id;
    packet.targetContext = this.peerId || ahead(packet.psn, this.startPsn);
    if (this.peerId === 0) packet.flags |= PdsFlag.Syn;
  }

  /** On a path drawn at random: nothing would tell the balancer that it is dead. */
  private control(type: ControlType, psn: number): void {
    const packet = this.station.link.outgoing;
    packet.type = PdsType.Control;
    packet.next = type;
    packet.flags = PdsFlag.AckRequest | (this.mode === 'rod' ? PdsFlag.IsRod : 0);
    packet.psn = psn;
    packet.word = type === ControlType.CreditRequest ? this.outgoing.creditQuanta & 0xffffff : 0;
    this.nameContexts(packet);
    this.station.link.send(this.route, randomWord() & 0xffff, NO_PAYLOAD);
  }

  private goOnClosing(nowPs: number): void {
    if (this.closeTries > 0 && nowPs < this.closeAgainPs) {
      this.clock.wakeBy(this.closeAgainPs);
      return;
    }
    const unsent = this.queue.drain();
    if (this.peerId === 0 || this.closeTries++ === CLOSE_TRIES) this.fail(undefined);
    else {
      this.wantsToClose = true;
      this.control(ControlType.CloseCommand, this.sender.basePsn);
      this.closeAgainPs = nowPs + this.station.tuning.transport.timeoutPs;
      this.clock.wakeBy(this.closeAgainPs);
    }
    this.owner.onRetired(this, unsent);
  }

  /** The target made no context for us, and says why. */
  private onRefusal(packet: FlatPacket): boolean {
    if (
      this.peerId !== 0 ||
      packet.next !== NextHeader.Response ||
      !this.sender.awaits((packet.psn + packet.psnOffset) | 0)
    )
      return false;
    this.fail(refusalBy(formatAddress(this.route), packet.returnCode));
    return true;
  }

  /** What was sent may or may not have been done, so it cannot be tried again on a new context. */
  private endsOnNack({ nackCode, psn }: FlatPacket): boolean {
    if (nackCode !== NackCode.UnknownContext || !this.sender.awaits(psn)) return false;
    this.fail(
      new TransportError(
        'reset',
        `${formatAddress(this.route)} no longer knows this context: it was restarted, or has given us up.`,
      ),
    );
    return true;
  }

  private onControl(nowPs: number, packet: FlatPacket): boolean {
    if (packet.next === ControlType.CloseRequest && packet.sourceContext === this.peerId) this.wantsToClose = true;
    else if (packet.next === ControlType.Credit && packet.psn === this.startPsn) {
      this.grantedQuanta = (this.grantedQuanta + Math.max(0, unitsAhead(packet.word, this.grantedQuanta))) | 0;
      this.header.kind = PacketKind.Credit;
      this.header.creditQuanta = this.grantedQuanta;
      this.sender.receive(nowPs, this.header);
    } else return false;
    return true;
  }

  private onNack(nowPs: number, arrival: Arrival): boolean {
    const { header, sender } = this;
    const { nackCode, word, psn } = arrival.packet;
    header.psn = nackCode === NackCode.OutOfOrder ? word : psn;
    if (!sender.awaits(header.psn)) return this.isNear(header.psn);
    if (nackCode === NackCode.NewStartPsn) return this.startAgain(word);
    if ((nackCode === NackCode.NoRoom || nackCode === NackCode.NoContext) && nowPs >= this.pausedUntilPs) {
      this.pausePs = Math.min(TICK_PS / 2, 2 * this.pausePs || this.station.settings.roundTripPs);
      this.pausedUntilPs = nowPs + this.pausePs;
    }
    // Going back wastes all that is in flight.
    if (nackCode === NackCode.OutOfOrder) this.shrinkWindow(sender.controller.windowBytes / 2);
    header.kind = PacketKind.Nack;
    header.flags = buildEchoFlags(arrival) | (nackCode === NackCode.Trimmed ? Flag.Trimmed : 0);
    header.entropy = arrival.entropy;
    header.cumulativePsn = sender.basePsn;
    sender.receive(nowPs, header);
    return true;
  }

  private startAgain(startPsn: number): boolean {
    if (this.peerId !== 0 || this.mode === 'rudi') return false;
    for (const operation of this.queue.drain()) this.queue.push(operation);
    this.startPsn = startPsn;
    this.expectsNewStart = false;
    this.sender = this.newSender();
    return true;
  }

  private onAck(nowPs: number, arrival: Arrival): boolean {
    const { header, sender } = this;
    const { packet } = arrival;
    const isRudi = packet.type === PdsType.RudiResponse;
    const answersProbe = !isRudi && (packet.flags & PdsFlag.AnswersProbe) !== 0;
    header.psn = isRudi ? packet.psn : (packet.psn + packet.psnOffset) | 0;
    if (!this.isNear(packet.psn) || (!isRudi && packet.sourceContext !== (this.peerId || packet.sourceContext)))
      return false;
    if (!answersProbe && sender.awaits(header.psn)) this.onResponse(header.psn, arrival);
    header.kind = PacketKind.Ack;
    header.flags = answersProbe ? Flag.AnswersRequest : buildEchoFlags(arrival);
    header.entropy = arrival.entropy;
    if (!isRudi) {
      this.peerId = packet.sourceContext;
      this.expectsNewStart = false;
      this.rangePackets = Math.min(PSN_RANGE.packets, packet.psnRange * PSN_RANGE.unit || Infinity);
      this.receivedUnits = (this.receivedUnits + Math.max(0, unitsAhead(packet.receivedUnits, this.receivedUnits))) | 0;
      header.receivedBytes = Math.imul(this.receivedUnits, UNIT_BYTES);
      header.cumulativePsn = (packet.psn + 1) | 0;
      header.selectiveBasePsn = (packet.psn + packet.selectiveOffset) | 0;
      header.selectiveLow = packet.selectiveLow;
      header.selectiveHigh = packet.selectiveHigh;
      header.outOfOrderCount = packet.outOfOrderCount;
    }
    sender.receive(nowPs, header);
    sender.catchUp(nowPs);
    return true;
  }

  private onResponse(psn: number, { packet, payload }: Arrival): void {
    const { operation, firstPsn } = this.queue.sliceOf(this.sender.messages.findMessageId(psn));
    if (packet.next === NextHeader.DataResponse) operation.onData(ahead(psn, firstPsn), payload);
    else if (packet.next === NextHeader.Response && packet.returnCode > ReturnCode.Ok)
      operation.fail(refusalBy(formatAddress(this.route), packet.returnCode));
  }

  /** Sent by us, and not long ago. */
  private isNear(psn: number): boolean {
    return (
      this.sender.awaits(psn) ||
      (ahead(psn, this.sender.messages.endPsn) < 0 && ahead(this.sender.basePsn, psn) <= 2 * PSN_RANGE.packets)
    );
  }
}

/** Data in a response is marked on its own way. */
function buildEchoFlags({ packet, marked }: Arrival): number {
  return (
    (marked || packet.flags & PdsFlag.Marked ? Flag.Marked : 0) | (packet.flags & PdsFlag.Resent ? Flag.Resent : 0)
  );
}
