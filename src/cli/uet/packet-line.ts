import type { CapturedPacket } from '../../formats/capture/uet.js';
import type { Fields } from '../../protocol/wire/layout.js';
import { ControlType, PdsType } from '../../protocol/wire/pds.js';
import { isRequest, Opcode, ResponseOpcode } from '../../protocol/wire/ses.js';

/** The fields that tell most, in a line that must stay short. */
const SHOWN = {
  tss: ['domain', 'epoch', 'counter'],
  pds: [
    'psn',
    'packetId',
    'ackPsnOffset',
    'spdcid',
    'dpdcid',
    'code',
    'syn',
    'ackRequested',
    'retransmission',
    'marked',
  ],
  ses: ['messageId', 'jobId', 'returnCode', 'messageOffset', 'requestLength', 'startsMessage', 'endsMessage'],
};

function formatFields(fields: Fields, names: readonly string[]): string[] {
  return names.flatMap((name) =>
    fields[name] === undefined || fields[name] === false
      ? []
      : fields[name] === true
        ? name
        : `${name}=${fields[name]}`,
  );
}

export function packetLine(packet: CapturedPacket): string {
  const { frame, timeUs, source, destination, entropy, tss, pds, ses, payloadBytes, crc, trimmed, error } = packet;
  const named = (names: Record<number, string>, value: unknown): string => names[Number(value)] ?? `unknown ${value}`;
  const parts = [
    tss && ['TSS', ...formatFields(tss, SHOWN.tss)],
    pds && [
      pds.controlType === undefined ? named(PdsType, pds.type) : named(ControlType, pds.controlType),
      ...formatFields(pds, SHOWN.pds),
    ],
    ses && [named(isRequest(pds?.nextHeader) ? Opcode : ResponseOpcode, ses.opcode), ...formatFields(ses, SHOWN.ses)],
    payloadBytes > 0 && [`${payloadBytes} B`],
    trimmed && ['trimmed'],
    crc === 'bad' && ['BAD CRC'],
    error && [`ERROR: ${error}`],
  ].flatMap((words) => (words ? words.join(' ') : []));
  return `${String(frame).padStart(5)} ${(timeUs?.toFixed(3) ?? '-').padStart(12)} us  ${source} > ${destination} entropy=${entropy}  ${parts.join(' | ')}`;
}
