import { formatTimePs } from '../core/format.js';
import { ReturnCode } from '../protocol/wire/ses.js';
import { formatAddress, type SourceRoute } from './address.js';

export type TransportErrorCode =
  | 'unreachable'
  | 'reset'
  | 'closed'
  | 'cancelled'
  | 'too-long'
  | 'wrong-job'
  | 'bad-key'
  | 'not-permitted'
  | 'out-of-bounds'
  | 'unsupported'
  | 'collective-failed';

/** An operation failed for a reason that lies with the peer or the network. */
export class TransportError extends Error {
  override readonly name = 'TransportError';

  constructor(
    readonly code: TransportErrorCode,
    message: string,
  ) {
    super(message);
  }
}

const REFUSALS = new Map<ReturnCode, readonly [TransportErrorCode, string]>([
  [ReturnCode.Disabled, ['closed', 'it is closing']],
  [ReturnCode.Cancelled, ['cancelled', 'its side was cancelled']],
  [ReturnCode.BadJob, ['wrong-job', 'it has another job id']],
  [ReturnCode.BadKey, ['bad-key', 'it has no memory region with that key']],
  [ReturnCode.NotPermitted, ['not-permitted', "the memory region's access rights forbid it"]],
  [
    ReturnCode.OperationViolation,
    ['not-permitted', 'the memory region is not registered as idempotent, which RUDI needs'],
  ],
  [ReturnCode.BadAddress, ['out-of-bounds', 'it reaches outside the memory region']],
  [ReturnCode.Unaligned, ['out-of-bounds', "its offset is not a multiple of the datatype's size"]],
]);

export function refusalBy(address: string, returnCode: ReturnCode): TransportError {
  const [code, reason] = REFUSALS.get(returnCode) ?? [
    'unsupported',
    `it does not support it (return code ${returnCode})`,
  ];
  return new TransportError(code, `${address} refused the operation: ${reason}.`);
}

export function closedError(): TransportError {
  return new TransportError('closed', 'the endpoint was closed.');
}

/** `refusal` is why the system would not send, if so. */
export function unreachableError(
  route: SourceRoute,
  timeoutPs: number,
  wasHeard: boolean,
  refusal?: string,
): TransportError {
  const through = route.via ? ` through the switch at ${formatAddress(route.via)}` : '';
  const likely = wasHeard ? 'it has stopped, the network has' : 'nothing listens there, its key is not ours';
  const cause = refusal ?? `${likely}, or the packets are too long for the path`;
  return new TransportError(
    'unreachable',
    `${formatAddress(route)} has not answered${through} for ${formatTimePs(timeoutPs)}: ${cause}.`,
  );
}
