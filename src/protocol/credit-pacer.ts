import { Fifo } from '../core/fifo.js';
import type { Random } from '../core/random.js';
import { bytesIn, psPerByte } from '../core/units.js';
import { CreditScaling } from './credit-scaling.js';
import { ahead, type ControlOutlet, PacketKind } from './header.js';
import { type CreditSettings, MAX_WINDOW_BDPS, type TransportSettings } from './settings.js';

const CREDIT_ENTROPY_VALUES = 128;
/** A turn that grants nothing still takes this many bytes' time, which bounds the rate of credit packets. */
const EMPTY_TURN_BYTES = 1024;

/** What one connection has asked of its receiver, and been given. */
export class CreditClaim {
  askedQuanta = 0;
  grantedQuanta = 0;
  inDemandRota = false;
  entropy = 0;

  constructor(
    readonly connection: number,
    readonly peer: number,
  ) {}
}

/** Shares one receiving link among its senders, by granting them credit in turn at the link's rate. */
export class CreditPacer {
  readonly scaling: CreditScaling | undefined;
  private readonly demandRota = new Fifo<CreditClaim>();
  /** Satisfied senders, which get spare capacity in advance. A sender gains a place each time its demand is met. */
  private readonly idleRota = new Fifo<CreditClaim>();
  private readonly grantQuanta: number;
  private readonly advanceQuanta: number;
  private freeAtPs = 0;

  constructor(
    private readonly credit: CreditSettings,
    private readonly transport: TransportSettings,
    private readonly outlet: ControlOutlet,
    random: Random,
  ) {
    const { networkRttPs, lineRateGbps } = transport;
    this.scaling = credit.scaling && new CreditScaling(credit.scaling, networkRttPs, random);
    this.grantQuanta = Math.ceil(credit.grantBytes / credit.quantumBytes);
    this.advanceQuanta = Math.floor((MAX_WINDOW_BDPS * bytesIn(networkRttPs, lineRateGbps)) / credit.quantumBytes);
  }

  /** When to call `grant` next; Infinity while nobody waits. */
  get nextTurnPs(): number {
    return this.demandRota.size + this.idleRota.size > 0 ? this.freeAtPs : Infinity;
  }

  /** With `needsAnswer` the sender gets a turn even if it asks for nothing new: it may have missed a grant. */
  onDemand(claim: CreditClaim, askedQuanta: number, needsAnswer: boolean): void {
    const asksMore = ahead(askedQuanta, claim.askedQuanta) > 0;
    if (asksMore) claim.askedQuanta = askedQuanta;
    if (claim.inDemandRota || !(asksMore || needsAnswer)) return;
    claim.inDemandRota = true;
    this.demandRota.push(claim);
  }

  grant(nowPs: number): void {
    const { quantumBytes, rateShare } = this.credit;
    const quanta = this.demandRota.size > 0 ? this.serveDemand() : this.serveIdle();
    const share = rateShare * (this.scaling?.shareAt(nowPs) ?? 1);
    const turnBytes = quanta > 0 ? quanta * quantumBytes : EMPTY_TURN_BYTES;
    this.freeAtPs = nowPs + Math.ceil((turnBytes * psPerByte(this.transport.lineRateGbps)) / share);
  }

  private serveDemand(): number {
    const claim = this.demandRota.shift();
    const wantedQuanta = ahead(claim.askedQuanta, claim.grantedQuanta);
    const quanta = Math.max(0, Math.min(this.grantQuanta, wantedQuanta));
    this.send(claim, quanta);
    claim.inDemandRota = wantedQuanta > quanta;
    (claim.inDemandRota ? this.demandRota : this.idleRota).push(claim);
    return quanta;
  }

  private serveIdle(): number {
    const claim = this.idleRota.shift();
    this.send(claim, this.grantQuanta);
    if (ahead(claim.grantedQuanta, claim.askedQuanta) < this.advanceQuanta) this.idleRota.push(claim);
    return this.grantQuanta;
  }

  private send(claim: CreditClaim, quanta: number): void {
    const header = this.outlet.outgoing;
    claim.grantedQuanta = (claim.grantedQuanta + quanta) | 0;
    claim.entropy = (claim.entropy + 1) % CREDIT_ENTROPY_VALUES;
    header.kind = PacketKind.Credit;
    header.flags = 0;
    header.wireBytes = this.transport.framing.controlBytes;
    header.entropy = claim.entropy;
    header.creditQuanta = claim.grantedQuanta;
    this.outlet.sendControl(claim.connection, claim.peer);
  }
}
