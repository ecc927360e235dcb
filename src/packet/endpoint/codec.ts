import { ahead, type Header, PacketKind } from '../../protocol/header.js';
import { pathKeyOf } from '../../topology/routing.js';
import type { Pool } from '../pool.js';
import { Meta, Word } from '../record.js';

/** The extra words of an ACK. */
enum AckWord {
  Cumulative,
  SelectiveBase,
  SelectiveLow,
  SelectiveHigh,
  ReceivedBytes,
  OutOfOrder,
}

/** The extra words of a packet that asks for credit. */
enum DemandWord {
  Message,
  Quanta,
}

/** Turns the protocol's headers into records, and back. */
export class Codec {
  constructor(
    private readonly pool: Pool,
    private readonly withCredit: boolean,
  ) {}

  /** Writes all of a record but its stamp. */
  write(record: number, header: Header, connection: number, peer: number, trafficClass: number): void {
    const { kind } = header;
    const asksCredit =
      this.withCredit && (kind === PacketKind.Data || kind === PacketKind.RequestToSend || kind === PacketKind.Probe);
    let meta = header.wireBytes | ((kind | header.flags) << Meta.HeaderShift) | (trafficClass << Meta.ClassShift);
    let extra = kind === PacketKind.Nack ? ahead(header.psn, header.cumulativePsn) : header.message;
    if (kind === PacketKind.Ack || asksCredit) {
      meta |= Meta.Extended;
      extra = this.writeExtension(header);
    }
    const { words } = this.pool;
    words[record | Word.Path] = pathKeyOf(connection, header.entropy);
    words[record | Word.Destination] = peer;
    words[record | Word.Meta] = meta;
    words[record | Word.Connection] = connection;
    words[record | Word.Sequence] = kind === PacketKind.Credit ? header.creditQuanta : header.psn;
    words[record | Word.Extra] = extra;
  }

  /** Reads a packet that has reached its end, and frees its extra words. */
  read(record: number, meta: number, header: Header): void {
    const { words } = this.pool;
    const extra = words[record | Word.Extra];
    const kind = (meta & Meta.KindMask) >> Meta.HeaderShift;
    header.kind = kind;
    header.flags = (meta & Meta.FlagsMask) >> Meta.HeaderShift;
    header.wireBytes = meta & Meta.SizeMask;
    header.entropy = words[record | Word.Path] & 0xffff;
    header.psn = words[record | Word.Sequence];
    if (meta & Meta.Extended) this.readExtension(extra, header);
    else if (kind === PacketKind.Data) header.message = extra;
    else if (kind === PacketKind.Nack) header.cumulativePsn = (header.psn - extra) | 0;
    else header.creditQuanta = header.psn;
  }

  private writeExtension(header: Header): number {
    const slot = this.pool.takeSlot();
    const { words } = this.pool;
    if (header.kind === PacketKind.Ack) {
      words[slot | AckWord.Cumulative] = header.cumulativePsn;
      words[slot | AckWord.SelectiveBase] = header.selectiveBasePsn;
      words[slot | AckWord.SelectiveLow] = header.selectiveLow;
      words[slot | AckWord.SelectiveHigh] = header.selectiveHigh;
      words[slot | AckWord.ReceivedBytes] = header.receivedBytes;
      words[slot | AckWord.OutOfOrder] = header.outOfOrderCount;
    } else {
      words[slot | DemandWord.Message] = header.message;
      words[slot | DemandWord.Quanta] = header.creditQuanta;
    }
    return slot;
  }

  private readExtension(slot: number, header: Header): void {
    const { words } = this.pool;
    if (header.kind === PacketKind.Ack) {
      header.cumulativePsn = words[slot | AckWord.Cumulative];
      header.selectiveBasePsn = words[slot | AckWord.SelectiveBase];
      header.selectiveLow = words[slot | AckWord.SelectiveLow];
      header.selectiveHigh = words[slot | AckWord.SelectiveHigh];
      header.receivedBytes = words[slot | AckWord.ReceivedBytes];
      header.outOfOrderCount = words[slot | AckWord.OutOfOrder];
    } else {
      header.message = words[slot | DemandWord.Message];
      header.creditQuanta = words[slot | DemandWord.Quanta];
    }
    this.pool.releaseSlot(slot);
  }
}
