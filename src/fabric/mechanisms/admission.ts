import { parseBytes } from '../../core/units.js';
import { FixedWindow } from '../../protocol/congestion/fixed-window.js';
import { mechanism } from '../mechanism.js';
import { assumed } from '../sources.js';
import { creditWindowBytes, NOT_WITH_IDEMPOTENT } from './credit.js';
import { NOT_WITH_SCHEDULER, scheduler } from './scheduler.js';

/** Receiver-driven admission by a collective library's clear-to-send messages. */
export const admission = mechanism('admission', 'class', {
  reads: [scheduler],
  settings: ({ depthOrAuto, size }) => ({
    window: depthOrAuto.describe('What a receiver has cleared to send, from all senders together. `auto`: 1.5bdp.'),
    chunk: size.describe("A connection's turn."),
  }),
  defaults: {
    window: assumed('8bdp', "a collective library's buffers: a few megabytes"),
    chunk: assumed('128KiB', "a collective library's slice"),
  },
  isInUse: ({ congestion }) => congestion === 'admission',
  modelledByFlows: [],
  coupling: () => 'none',
  conflicts: [NOT_WITH_IDEMPOTENT, NOT_WITH_SCHEDULER],
  derive: () => undefined,
  transport: ({ admission }, scales) => {
    const windowBytes = creditWindowBytes('admission', admission.window, 1, scales);
    const unpaced = { quantumBytes: 1, unsolicited: false, resendsFirst: false, rateShare: 1, scaling: undefined };
    return { credit: { ...unpaced, grantBytes: parseBytes(admission.chunk), windowBytes, admittedBytes: windowBytes } };
  },
  controllers: {
    admission: { usesInitialWindow: false, ecn: 'ignored', factory: () => () => new FixedWindow(Infinity) },
  },
});
