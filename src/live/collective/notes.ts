import { createHash } from 'node:crypto';
import type { Endpoint } from '../endpoint.js';

const NOTE_BYTES = 512;
/** A tag is its top bit, a hash, and a transfer's number. */
const TAG = { top: 1n << 63n, transferBits: 24n };

export function hashText(text: string): bigint {
  return createHash('sha256').update(text).digest().readBigUInt64BE();
}

export function deriveTag(subject: string): bigint {
  return TAG.top | ((hashText(subject) >> TAG.transferBits) << TAG.transferBits);
}

/** The short texts by which a group's members keep in step. A subject is a tag. */
export class Notes {
  constructor(private readonly endpoint: Endpoint) {}

  send(to: string, subject: string, text: string, signal?: AbortSignal): Promise<void> {
    return this.endpoint.send(to, Buffer.from(text).subarray(0, NOTE_BYTES), { tag: deriveTag(subject), signal });
  }

  /** For when nothing could be done about a failure. */
  post(to: string, subject: string, text: string): void {
    this.send(to, subject, text).catch(() => undefined);
  }

  async receive(subject: string, from?: string, signal?: AbortSignal): Promise<string> {
    const wish = { tag: deriveTag(subject), from, signal };
    const { data } = await this.endpoint.receive(new Uint8Array(NOTE_BYTES), wish);
    return new TextDecoder().decode(data);
  }
}
