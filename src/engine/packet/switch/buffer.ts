import { Meta } from '../record.js';
import type { Account, SharedBuffer } from './accounts.js';

/** While a packet waits in a switch, its stamp holds its charge: its account times this, plus the bytes booked; 0 for none. */
const ACCOUNT_SCALE = Meta.SizeMask + 1;

export function packCharge(account: number, bytes: number): number {
  return account * ACCOUNT_SCALE + bytes;
}

export function accountIn(charge: number): number {
  return (charge / ACCOUNT_SCALE) | 0;
}

/** A switch's memory. A packet that has left may stay booked until its port sends the next, unless that could matter. */
export class SwitchBuffer {
  /** For each port, the charge of the packet last sent. */
  readonly servingCharges: Float64Array;

  constructor(
    /** By lane and then by port. The first, which no packet comes in by, is that of back-pressure. */
    readonly accounts: readonly Account[],
    readonly shared: SharedBuffer | undefined,
    readonly portCount: number,
  ) {
    this.servingCharges = new Float64Array(portCount);
  }

  indexOf(portIndex: number, lane: number): number {
    return lane * this.portCount + portIndex;
  }

  release(charge: number, atPs: number): void {
    const account = accountIn(charge);
    if (charge !== 0) this.accounts[account].release(charge - account * ACCOUNT_SCALE, atPs);
  }

  /** Releases the packet that a port sent last, and notes the one that follows it. */
  replaceServing(portIndex: number, charge: number, nowPs: number): void {
    if (this.servingCharges[portIndex] !== 0) this.release(this.servingCharges[portIndex], nowPs);
    this.servingCharges[portIndex] = charge;
  }
}
