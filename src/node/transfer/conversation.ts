import { errorMessage } from '../../core/errors.js';
import type { Endpoint } from '../../live/endpoint.js';
import { TransportError } from '../../live/errors.js';

/** A transfer is an offer, its acceptance, the chunks, their digest, and the receiver's word that the file is stored. */
export enum TransferTag {
  /** Its size in bytes, a space, and its name. */
  Offer = 0x100,
  Accepted,
  Digest,
  Stored,
  /** From either side, at any time: why it gives up. */
  Failure,
  /** Plus the chunk's number. */
  FirstChunk,
}

export interface Transferred {
  readonly name: string;
  readonly bytes: number;
  readonly sha256: string;
  readonly wallS: number;
}

export interface TransferWatch {
  readonly signal: AbortSignal;
  onProgress(doneBytes: number, bytes: number): void;
}

export const NOTE_BYTES = 2 ** 16;

/** The short texts between the two sides of one transfer. Its signal is aborted when either gives up or is gone. */
export class Conversation {
  readonly signal: AbortSignal;
  private readonly ending = new AbortController();
  private readonly onInterrupt = (): void => this.ending.abort(this.interruption.reason);

  constructor(
    private readonly endpoint: Endpoint,
    readonly peer: string,
    private readonly interruption: AbortSignal,
  ) {
    interruption.throwIfAborted();
    interruption.addEventListener('abort', this.onInterrupt);
    this.signal = this.ending.signal;
    this.hear(TransferTag.Failure).then(
      (reason) => this.ending.abort(new TransportError('cancelled', `${peer} gave up: ${reason}`)),
      (error) => this.ending.abort(error),
    );
  }

  say(tag: TransferTag, text = ''): Promise<void> {
    return this.endpoint.send(this.peer, Buffer.from(text), { tag, signal: this.signal });
  }

  async hear(tag: TransferTag): Promise<string> {
    const { data } = await this.endpoint.receive(new Uint8Array(NOTE_BYTES), {
      tag,
      from: this.peer,
      signal: this.signal,
    });
    return new TextDecoder().decode(data);
  }

  /** Runs our side. If it fails for a reason that the peer cannot know, the peer is told. */
  async hold<Outcome>(side: () => Promise<Outcome>): Promise<Outcome> {
    try {
      return await side();
    } catch (error) {
      if (this.interruption.aborted || !(error instanceof TransportError))
        this.endpoint
          .send(this.peer, Buffer.from(errorMessage(error)), { tag: TransferTag.Failure })
          .catch(() => undefined);
      throw error;
    } finally {
      this.interruption.removeEventListener('abort', this.onInterrupt);
      this.ending.abort();
    }
  }
}
