import { remembered } from '../../core/remembered.js';
import { ahead, Header, PacketKind } from '../../protocol/header.js';
import type { TappedFrame, TappedPacket } from '../../result/tapped.js';
import type { Program } from '../../workload/program.js';
import { Codec } from './endpoint/codec.js';
import type { PacketJob } from './job.js';
import type { Pool } from './pool.js';
import { FabricKind, kindOf, laneOf, Word } from './record.js';

interface Submission {
  readonly firstPsn: number;
  readonly bytes: number;
  readonly payloadBytes: number;
}

const FORWARD_KINDS = [PacketKind.Data, PacketKind.RequestToSend, PacketKind.Probe];

/** Records what leaves by some ports, and changes nothing. It must see the senders too, so the run has one thread. */
export class Tap {
  readonly frames: TappedFrame<Header>[] = [];
  /** By connection, and then by message. */
  private readonly submissions = new Map<number, Map<number, Submission>>();
  private readonly codec: Codec;

  constructor(
    readonly settings: NonNullable<PacketJob['tapped']>,
    private readonly pool: Pool,
    private readonly connections: Program['connections'],
  ) {
    this.codec = new Codec(pool, false);
  }

  private get isFull(): boolean {
    return this.frames.length >= this.settings.mostFrames;
  }

  onSubmit(connection: number, message: number, submission: Submission): void {
    if (!this.isFull) remembered(this.submissions, connection, () => new Map()).set(message, submission);
  }

  onPacket(port: number, record: number, timePs: number): void {
    if (this.isFull) return;
    const meta = this.pool.words[record | Word.Meta];
    this.frames.push({
      timePs,
      port,
      lane: laneOf(meta),
      packet: kindOf(meta) < FabricKind.Cells ? this.decodePacket(record, meta) : undefined,
    });
  }

  onPause(port: number, lane: number, pauses: boolean, timePs: number): void {
    if (!this.isFull) this.frames.push({ timePs, port, lane, pauses });
  }

  private decodePacket(record: number, meta: number): TappedPacket<Header> {
    const { pool, connections } = this;
    const [header, connection] = [new Header(), pool.words[record | Word.Connection]];
    // Reading a packet ends it.
    const copy = pool.clone(record);
    this.codec.read(copy, meta, header);
    pool.releaseSlot(copy);
    const ends = [connections.source[connection], connections.destination[connection]];
    const [source, destination] = FORWARD_KINDS.includes(header.kind) ? ends : ends.reverse();
    const packet = { header, connection, source, destination, trafficClass: connections.trafficClass[connection] };
    const message = header.kind === PacketKind.Data ? this.submissions.get(connection)?.get(header.message) : undefined;
    if (message === undefined) return packet;
    const offset = ahead(header.psn, message.firstPsn) * message.payloadBytes;
    return {
      ...packet,
      part: { offset, bytes: Math.min(message.payloadBytes, message.bytes - offset), messageBytes: message.bytes },
    };
  }
}
