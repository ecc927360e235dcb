import { ahead } from './header.js';
import type { CreditSettings } from './settings.js';

/** The sender's side of receiver credit. Grants and demands are cumulative, so a lost one costs nothing. */
export class CreditAccount {
  /** May go below zero by less than a packet. */
  creditBytes: number;
  private grantedQuanta = 0;
  private askedQuanta = 0;
  /** The first window is sent on credit that nobody granted. */
  private speculating: boolean;
  private readonly quantumBytes: number;
  private readonly maxWindowBytes: number;

  constructor(
    readonly settings: CreditSettings,
    private readonly packetBytes: number,
  ) {
    this.quantumBytes = settings.quantumBytes;
    this.maxWindowBytes = settings.windowBytes;
    this.speculating = settings.unsolicited;
    this.creditBytes = settings.unsolicited ? settings.windowBytes : 0;
  }

  /** Admission is for bytes, not for link time, so a resend needs none. */
  get chargesResends(): boolean {
    return this.settings.admittedBytes === undefined;
  }

  /** The receiver has been asked for credit that has not come yet. */
  get isOwed(): boolean {
    return ahead(this.askedQuanta, this.grantedQuanta) > 0;
  }

  /** Any answer shows that the receiver knows of us, and from then on only it gives credit. */
  stopSpeculating(): void {
    if (!this.speculating) return;
    this.speculating = false;
    this.creditBytes = Math.min(0, this.creditBytes);
  }

  onGrant(grantedQuanta: number): void {
    const growth = ahead(grantedQuanta, this.grantedQuanta);
    if (growth <= 0) return;
    this.grantedQuanta = grantedQuanta;
    this.creditBytes = Math.min(this.maxWindowBytes, this.creditBytes + growth * this.quantumBytes);
  }

  /** The cumulative credit to ask for. Connections that share a NIC ask only for their share. */
  demandQuanta(backlogBytes: number, windowBytes: number, sharers: number): number {
    let wantedBytes = Math.min(backlogBytes, windowBytes + this.packetBytes, this.maxWindowBytes) - this.creditBytes;
    // Unearned credit lapses with the first answer, so it must not hide a backlog.
    if (this.speculating && backlogBytes > 0) wantedBytes = Math.max(wantedBytes, this.packetBytes);
    const demand =
      (this.grantedQuanta + Math.ceil(wantedBytes / (this.chargesResends ? sharers : 1) / this.quantumBytes)) | 0;
    if (ahead(demand, this.askedQuanta) > 0) this.askedQuanta = demand;
    return demand;
  }
}
