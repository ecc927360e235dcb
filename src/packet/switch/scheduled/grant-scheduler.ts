import { Fifo } from '../../../core/fifo.js';
import { depthBytes } from '../../../fabric/depth.js';
import type { SchedulerSettings } from '../../../fabric/fabric.js';
import { ahead } from '../../../protocol/header.js';
import type { Port } from '../../port.js';
import type { Reassembly } from './reassembly.js';

/** An egress leaf's view of one virtual queue. */
export class Claim {
  requestedBytes = 0;
  grantedBytes = 0;
  hasTimer = false;

  constructor(
    readonly index: number,
    /** An address at the ingress leaf, and that of the host that the queue is for. */
    readonly source: number,
    readonly address: number,
    readonly lane: number,
    readonly reassembly: Reassembly,
  ) {}
}

/** Grants one host port to the virtual queues that want it, in turn and at about its rate. */
export class GrantScheduler {
  /** By source and lane. */
  readonly claims = new Map<number, Claim>();
  hasTimer = false;
  private readonly rota = new Fifo<Claim>();
  private readonly limitBytes: number;
  private freeAtPs = 0;

  constructor(
    private readonly settings: SchedulerSettings,
    private readonly port: Port,
  ) {
    this.limitBytes = depthBytes(settings.egressQueue, port.link.setup.rateGbps);
  }

  /** Infinity while nobody waits, or while the port has enough to send. */
  get nextTurnPs(): number {
    return this.rota.size === 0 || this.port.queuedBytes > this.limitBytes ? Infinity : this.freeAtPs;
  }

  /** False if the request is no news, so that a grant may have been lost. */
  onRequest(claim: Claim, requestedBytes: number): boolean {
    if (ahead(requestedBytes, claim.requestedBytes) <= 0) return false;
    if (claim.requestedBytes === claim.grantedBytes) this.rota.push(claim);
    claim.requestedBytes = requestedBytes;
    return true;
  }

  /** Gives the claim whose grant has grown. */
  takeTurn(nowPs: number): Claim {
    const claim = this.rota.shift();
    const bytes = Math.min(this.settings.grantBytes, ahead(claim.requestedBytes, claim.grantedBytes));
    claim.grantedBytes = (claim.grantedBytes + bytes) | 0;
    if (claim.grantedBytes !== claim.requestedBytes) this.rota.push(claim);
    this.freeAtPs = nowPs + Math.ceil((bytes * this.port.link.psPerByte) / this.settings.grantShare);
    return claim;
  }
}
