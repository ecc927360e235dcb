import type { RemoteInfo, Socket } from 'node:dgram';
import { toDataView } from '../../core/bytes.js';
import { FlatPacket } from '../../protocol/wire/flat-packet.js';
import { formatIp, isOneHost, type Place, parseIp, type SourceRoute } from '../address.js';
import type { Counters, Drop } from '../counters.js';
import { bindSocket, closeSocket, describeSystemError } from './binding.js';
import { At, Dscp, Ecn, Envelope, FIRST_ENTROPY_PORT, FRAME_START, MOST_FRAME_BYTES } from './frame.js';
import { Framer, NO_PAYLOAD, readPacket } from './framer.js';
import type { Protection } from './protection.js';

/** Through a switch they are only numbers in a frame, and cost no sockets. */
const SWITCHED_ENTROPY_VALUES = 64;

/** The packet that has just come. As a route it leads back to where an answer is expected. It is reused. */
export class Arrival implements SourceRoute {
  host = '';
  ip = 0;
  port = 0;
  via: Place | undefined = undefined;
  /** Of a request, the value to echo. Of an answer, the echo. */
  entropy = 0;
  marked = false;
  trimmed = false;
  readonly packet = new FlatPacket();
  payload: Uint8Array = NO_PAYLOAD;

  /** A lasting copy. */
  routeTo(port: number): SourceRoute {
    return { host: this.host, ip: this.ip, port, via: this.via };
  }
}

interface UdpLinkSetup {
  readonly place: Place;
  readonly protection: Protection;
  /** A power of two. */
  readonly sourcePorts: number;
  readonly counters: Counters;
  readonly onFrame: ((frame: Uint8Array) => void) | undefined;
}

/** An endpoint's sockets. Each entropy value is a source port, and so a socket; the first is also its own address. */
export class UdpLink {
  readonly place: Place;
  /** Fill this in, then call `send` or `answer`. */
  readonly outgoing = new FlatPacket();
  readonly protection: Protection;
  /** Why the system last refused to send. */
  lastRefusal: string | undefined = undefined;
  onArrival: (arrival: Arrival) => void = () => undefined;
  private readonly ports: readonly number[];
  private readonly framer: Framer;
  private readonly envelope = new Envelope();
  private readonly arrival = new Arrival();
  private readonly headers = Buffer.alloc(At.Body);
  private readonly headersView = toDataView(this.headers);
  private readonly cover = this.headers.subarray(At.Source);

  private constructor(
    private readonly setup: UdpLinkSetup,
    private readonly sockets: readonly Socket[],
  ) {
    this.ports = sockets.map((socket) => socket.address().port);
    this.place = { ...setup.place, port: this.ports[0] };
    this.protection = setup.protection;
    this.framer = new Framer(setup.protection);
    for (const [entropy, socket] of sockets.entries())
      socket.on('message', (datagram, from) => this.onDatagram(datagram, from, entropy));
  }

  static async open(setup: UdpLinkSetup): Promise<UdpLink> {
    const sockets: Socket[] = [];
    try {
      while (sockets.length < setup.sourcePorts)
        sockets.push(await bindSocket(sockets.length === 0 ? setup.place : { ...setup.place, port: 0 }));
    } catch (error) {
      await Promise.all(sockets.map(closeSocket));
      throw error;
    }
    return new UdpLink(setup, sockets);
  }

  get receiveBufferBytes(): number {
    return this.sockets[0].getRecvBufferSize();
  }

  countEntropyValues(route: SourceRoute): number {
    return route.via ? SWITCHED_ENTROPY_VALUES : this.sockets.length;
  }

  /** Only a send that `reports` can set `lastRefusal`, as that costs a callback. */
  send(route: SourceRoute, entropy: number, payload: Uint8Array, reports = false): void {
    this.transmit(route, entropy, route.via ? 0 : entropy & (this.sockets.length - 1), payload, reports);
  }

  /** Answers leave from the endpoint's own port, so that the peer knows whose they are. */
  answer(route: SourceRoute, entropy: number, payload: Uint8Array = NO_PAYLOAD): void {
    this.transmit(route, entropy, 0, payload, false);
  }

  async close(): Promise<void> {
    await Promise.all(this.sockets.map(closeSocket));
  }

  private transmit(
    route: SourceRoute,
    entropy: number,
    socketIndex: number,
    payload: Uint8Array,
    reports: boolean,
  ): void {
    const { envelope, framer } = this;
    const socket = this.sockets[socketIndex];
    envelope.source = this.place.ip;
    envelope.destination = route.ip;
    envelope.sourcePort = route.via ? FIRST_ENTROPY_PORT | entropy : this.ports[socketIndex];
    envelope.destinationPort = route.port;
    envelope.endpointPort = this.place.port;
    const end = framer.build(envelope, this.outgoing, payload);
    const start = route.via ? 0 : At.Body;
    const { host, port } = route.via ?? route;
    this.setup.counters.sent++;
    this.setup.onFrame?.(framer.buffer.subarray(0, end));
    socket.send(framer.buffer, start, end - start, port, host, reports ? this.onSent : undefined);
    // Mostly the system has taken its copy by now.
    if (socket.getSendQueueCount() > 0) framer.release();
  }

  private readonly onSent = (error: Error | null): void => {
    this.lastRefusal = error ? describeSystemError(error) : undefined;
  };

  private onDatagram(datagram: Buffer, from: RemoteInfo, entropy: number): void {
    const { arrival } = this;
    const { counters } = this.setup;
    counters.received++;
    const isSound = datagram.length <= MOST_FRAME_BYTES && from.port !== 0;
    const opened = !isSound
      ? 'malformed'
      : datagram[0] === FRAME_START
        ? this.openFrame(datagram, from)
        : this.openDirect(datagram, from, entropy);
    const payload = typeof opened === 'string' ? undefined : readPacket(arrival.packet, opened, arrival.trimmed);
    if (payload === undefined) {
      counters.dropped[typeof opened === 'string' ? opened : 'malformed']++;
      return;
    }
    if (arrival.marked) counters.marked++;
    if (arrival.trimmed) counters.trimmed++;
    arrival.payload = payload;
    this.onArrival(arrival);
  }

  private openDirect(datagram: Buffer, from: RemoteInfo, entropy: number): Buffer | Drop {
    const { arrival, envelope } = this;
    if (from.address !== arrival.host) arrival.ip = parseIp(from.address);
    arrival.host = from.address;
    arrival.port = from.port;
    arrival.via = undefined;
    arrival.entropy = entropy;
    arrival.marked = false;
    arrival.trimmed = false;
    envelope.service = 0;
    envelope.source = arrival.ip;
    envelope.destination = this.place.ip;
    envelope.sourcePort = from.port;
    envelope.destinationPort = this.ports[entropy];
    envelope.endpointPort = 0;
    envelope.write(this.headersView, At.Body + datagram.length);
    this.setup.onFrame?.(Buffer.concat([this.headers, datagram]));
    return this.protection.open(this.cover, datagram);
  }

  private openFrame(frame: Buffer, from: RemoteInfo): Buffer | Drop {
    const { arrival, envelope, place } = this;
    if (!envelope.read(toDataView(frame)) || !isOneHost(envelope.source)) return 'malformed';
    if (envelope.destination !== place.ip || envelope.destinationPort !== place.port) return 'malformed';
    this.setup.onFrame?.(frame);
    if (envelope.source !== arrival.ip) arrival.host = formatIp(envelope.source);
    if (arrival.via?.host !== from.address || arrival.via.port !== from.port)
      arrival.via = { host: from.address, ip: parseIp(from.address), port: from.port };
    arrival.ip = envelope.source;
    arrival.port = envelope.endpointPort;
    arrival.entropy = envelope.sourcePort & ~FIRST_ENTROPY_PORT;
    arrival.marked = (envelope.service & Ecn.Marked) === Ecn.Marked;
    arrival.trimmed = envelope.service >> 2 === Dscp.Trimmed;
    const body = frame.subarray(At.Body);
    return arrival.trimmed
      ? this.protection.peek(body)
      : this.protection.open(frame.subarray(At.Source, At.Body), body);
  }
}
