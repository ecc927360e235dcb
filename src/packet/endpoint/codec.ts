import { type Header, PacketKind } from '../../protocol/header.js';
import type { Pool } from '../pool.js';
import { Bit, Word } from '../record.js';

/** The extra words of an ACK. */
enum AckWord {
  Cumulative,
  SelectiveBase,
  SelectiveLow,
  SelectiveHigh,
  ReceivedBytes,
  OutOfOrder,
}

/** The extra words of data that asks for credit. */
enum DataWord {
  Message,
  Demand,
}

/** Writes all of a record but its address, class, time and port. */
export function writeHeader(pool: Pool, record: number, header: Header, withCredit: boolean): void {
  const { kind } = header;
  const extended = kind === PacketKind.Ack || (kind === PacketKind.Data && withCredit);
  let extra = extended ? pool.takeSlot() : 0;
  const { words } = pool;
  if (kind === PacketKind.Ack) {
    words[extra + AckWord.Cumulative] = header.cumulativePsn;
    words[extra + AckWord.SelectiveBase] = header.selectiveBasePsn;
    words[extra + AckWord.SelectiveLow] = header.selectiveLow;
    words[extra + AckWord.SelectiveHigh] = header.selectiveHigh;
    words[extra + AckWord.ReceivedBytes] = header.receivedBytes;
    words[extra + AckWord.OutOfOrder] = header.outOfOrderCount;
  } else if (extended) {
    words[extra + DataWord.Message] = header.message;
    words[extra + DataWord.Demand] = header.creditQuanta;
  } else {
    extra =
      kind === PacketKind.Data ? header.message : kind === PacketKind.Nack ? header.cumulativePsn : header.creditQuanta;
  }
  words[record + Word.SizeAndEntropy] = header.wireBytes | (header.entropy << 16);
  words[record + Word.Flags] = kind | header.flags | (extended ? Bit.Extended : 0);
  words[record + Word.Sequence] = header.psn;
  words[record + Word.Extra] = extra;
}

/** Reads a packet that has reached its end, and frees its extra words. */
export function readHeader(pool: Pool, record: number, header: Header): void {
  const { words } = pool;
  const flags = words[record + Word.Flags];
  const extra = words[record + Word.Extra];
  const kind = flags & Bit.KindMask;
  header.kind = kind;
  header.flags = flags & Bit.ProtocolFlagsMask;
  header.wireBytes = words[record + Word.SizeAndEntropy] & Bit.SizeMask;
  header.entropy = words[record + Word.SizeAndEntropy] >>> 16;
  header.psn = words[record + Word.Sequence];
  if ((flags & Bit.Extended) === 0) {
    if (kind === PacketKind.Data) header.message = extra;
    else if (kind === PacketKind.Nack) header.cumulativePsn = extra;
    else header.creditQuanta = extra;
    return;
  }
  if (kind === PacketKind.Ack) {
    header.cumulativePsn = words[extra + AckWord.Cumulative];
    header.selectiveBasePsn = words[extra + AckWord.SelectiveBase];
    header.selectiveLow = words[extra + AckWord.SelectiveLow];
    header.selectiveHigh = words[extra + AckWord.SelectiveHigh];
    header.receivedBytes = words[extra + AckWord.ReceivedBytes];
    header.outOfOrderCount = words[extra + AckWord.OutOfOrder];
  } else {
    header.message = words[extra + DataWord.Message];
    header.creditQuanta = words[extra + DataWord.Demand];
  }
  pool.releaseSlot(extra);
}
