import { randomInt } from 'node:crypto';
import { type FlatPacket, SesFlag } from '../../protocol/wire/flat-packet.js';
import { Opcode, ReturnCode } from '../../protocol/wire/ses.js';
import { abortable, type Settler } from '../abort.js';
import { formatAddress, isSamePlace, type Place, type SourceRoute } from '../address.js';
import type { Initiator } from '../delivery/initiator.js';
import type { Halves } from '../delivery/operation.js';
import type { DeliveryOutcome } from '../delivery/response.js';
import type { ContextKind } from '../delivery/tuning.js';
import { refusalBy, TransportError } from '../errors.js';
import { buildMessage, type Letter, type PostedReceive } from './mailbox.js';
import type { PeerWatch } from './peer-watch.js';

/** Settled by the receiver's token, and kept until the data has gone. */
interface Offer extends Settler<number> {
  readonly route: SourceRoute;
  isTaken: boolean;
}

interface Landing {
  readonly letter: Letter;
  readonly receive: PostedReceive;
  readonly token: number;
  arrivedBytes: number;
  silentTicks: number;
}

const CANCELLED: DeliveryOutcome = { code: ReturnCode.Cancelled };
const ASK_AGAIN_TICKS = 5;

/** Random, so that a restarted peer's cannot be taken for an old one. */
function tokenBeside(taken: ReadonlyMap<number, unknown>): number {
  const token = randomInt(1, 2 ** 32);
  return taken.has(token) ? tokenBeside(taken) : token;
}

/**
 * Long messages, as UET's deferrable sends: an offer with no data, the receiver's "ready" once it has a buffer, and
 * then the data, straight into that. Pushed rather than read, it needs no packet back for each that goes.
 */
export class Rendezvous {
  private readonly offers = new Map<number, Offer>();
  private readonly landings = new Map<number, Landing>();

  constructor(
    private readonly initiator: Initiator,
    private readonly peers: PeerWatch,
    private readonly putBack: (receive: PostedReceive) => void,
  ) {}

  async send(
    route: SourceRoute,
    lane: ContextKind,
    data: Uint8Array,
    tag: Halves | undefined,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    signal?.throwIfAborted();
    const token = tokenBeside(this.offers);
    const request = { opcode: tag ? Opcode.DeferrableTaggedSend : Opcode.DeferrableSend, match: tag };
    let unwatch: (() => void) | undefined;
    try {
      const peerToken = await abortable<number>(signal, (settler) => {
        this.offers.set(token, { ...settler, route, isTaken: false });
        unwatch = this.peers.watch(route, lane, settler.reject);
        this.initiator
          .submit(route, lane, { ...request, place: [token, 0], messageBytes: data.length })
          .catch(settler.reject);
        return () => this.offers.delete(token);
      });
      await this.initiator.submit(route, 'rud', { ...request, place: [token, peerToken], data }, signal);
    } catch (error) {
      if (signal?.aborted) this.withdraw(route, token);
      throw error;
    } finally {
      unwatch?.();
      this.offers.delete(token);
    }
  }

  onReady(source: Place, { matchHigh, matchLow }: FlatPacket): DeliveryOutcome {
    const offer = this.offers.get(matchLow);
    if (offer === undefined || !isSamePlace(offer.route, source)) return CANCELLED;
    offer.isTaken = true;
    offer.resolve(matchHigh);
    return 'done';
  }

  /** It will never take what it has been offered. */
  onPeerClosing(peer: Place): void {
    for (const offer of this.offers.values())
      if (isSamePlace(offer.route, peer)) offer.reject(refusalBy(formatAddress(peer), ReturnCode.Disabled));
  }

  accept(letter: Letter, receive: PostedReceive): void {
    const landing = { letter, receive, token: tokenBeside(this.landings), arrivedBytes: 0, silentTicks: 0 };
    this.landings.set(landing.token, landing);
    void this.sayReady(landing);
  }

  /** Saying it again finds out whether the sender still lives, and still means to send. */
  onTick(): void {
    for (const landing of this.landings.values())
      if (++landing.silentTicks === ASK_AGAIN_TICKS) void this.sayReady(landing);
  }

  onData(packet: FlatPacket, payload: Uint8Array): DeliveryOutcome {
    const landing = this.landings.get(packet.placeLow);
    if (landing?.letter.senderToken !== packet.placeHigh || landing.letter.bytes !== packet.messageBytes)
      return CANCELLED;
    if (packet.sesFlags & SesFlag.InitiatorError) return 'done';
    const { letter, receive } = landing;
    receive.buffer.set(payload, packet.messageOffset);
    landing.arrivedBytes += payload.length;
    if (landing.arrivedBytes >= letter.bytes && this.end(landing)) receive.resolve(buildMessage(letter, receive));
    return 'done';
  }

  onWithdrawn(source: Place, senderToken: number): void {
    for (const landing of this.landings.values())
      if (landing.letter.senderToken === senderToken && isSamePlace(landing.letter.source, source) && this.end(landing))
        this.putBack(landing.receive);
  }

  /** Its buffer is the user's again. */
  abandon(receive: PostedReceive): void {
    for (const landing of this.landings.values()) if (landing.receive === receive) this.end(landing);
  }

  close(error: unknown): void {
    for (const [token, offer] of this.offers) {
      if (!offer.isTaken) this.withdraw(offer.route, token);
      offer.reject(error);
    }
    for (const landing of this.landings.values()) if (this.end(landing)) landing.receive.reject(error);
  }

  /** If this is lost too, the receiver finds out when it asks for the data, or that we are gone. */
  private withdraw(route: SourceRoute, token: number): void {
    this.initiator.submit(route, 'rud', { opcode: Opcode.MessageError, place: [token, 0] }).catch(() => undefined);
  }

  private async sayReady(landing: Landing): Promise<void> {
    const { letter, receive, token } = landing;
    landing.silentTicks = ASK_AGAIN_TICKS;
    try {
      await this.initiator.submit(letter.source, 'rud', {
        opcode: Opcode.ReadyToRestart,
        match: [token, letter.senderToken],
        messageBytes: letter.bytes,
      });
      landing.silentTicks = 0;
    } catch (error) {
      if (!this.end(landing)) return;
      const isWithdrawn = error instanceof TransportError && error.code === 'cancelled';
      if (isWithdrawn || receive.from === undefined) this.putBack(receive);
      else receive.reject(error);
    }
  }

  /** False if it had ended. */
  private end(landing: Landing): boolean {
    return this.landings.get(landing.token) === landing && this.landings.delete(landing.token);
  }
}
