import { InputError } from '../../core/errors.js';
import type { Endpoint } from '../../live/endpoint.js';
import { openEndpoint } from '../../live/endpoint.js';
import { TransportError } from '../../live/errors.js';
import type { EndpointOptions } from '../../live/options.js';
import { ExitStatus } from '../exit-status.js';
import { complain } from '../terminal.js';
import { readKeyFile } from './key-file.js';
import { Recorder } from './recorder.js';

export interface EndpointFlags
  extends Pick<EndpointOptions, 'address' | 'insecure' | 'via' | 'congestion' | 'rate' | 'roundTrip' | 'peerTimeout'> {
  readonly keyFile?: string;
  readonly payload?: number;
  readonly job?: number;
  readonly pcap?: string;
  readonly pcapFrames?: number;
  readonly json?: boolean;
}

export async function endpointOptionsOf(flags: EndpointFlags): Promise<EndpointOptions> {
  const { address, insecure, via, congestion, rate, roundTrip, peerTimeout, payload, job, keyFile } = flags;
  const key = await readKeyFile(keyFile);
  return { address, insecure, via, congestion, rate, roundTrip, peerTimeout, key, payloadBytes: payload, jobId: job };
}

/** Ctrl-C aborts the task's signal; a second one ends the process. What the peer or the network spoils is "unfinished". */
export async function interruptible(task: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const interruption = new AbortController();
  const interrupt = (): void => {
    if (interruption.signal.aborted) process.exit(ExitStatus.Unfinished);
    interruption.abort(new TransportError('cancelled', 'interrupted.'));
  };
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    await task(interruption.signal);
  } catch (error) {
    if (!(error instanceof TransportError)) throw error;
    complain(`error: ${error.message}`);
    process.exitCode = ExitStatus.Unfinished;
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

export async function withEndpoint(
  options: EndpointOptions,
  { pcap, pcapFrames }: EndpointFlags,
  task: (endpoint: Endpoint) => Promise<void>,
): Promise<void> {
  if (pcap === undefined && pcapFrames !== undefined) throw new InputError('--pcap-frames needs --pcap.');
  const recorder = pcap === undefined ? undefined : new Recorder(pcap, pcapFrames);
  try {
    const endpoint = await openEndpoint({ ...options, onFrame: recorder?.onFrame });
    await task(endpoint).finally(() => endpoint.close());
  } finally {
    recorder?.close();
  }
}
