import { Arrivals } from '../../../src/engine/packet/arrivals.js';
import { Link } from '../../../src/engine/packet/link.js';
import { Pool } from '../../../src/engine/packet/pool.js';
import { Port } from '../../../src/engine/packet/port.js';
import { kindOf, laneOf, Meta, packMeta, VirtualLane, Word } from '../../../src/engine/packet/record.js';
import { Scheduler } from '../../../src/engine/packet/scheduler.js';
import { OwnQueues } from '../../../src/engine/packet/switch/accounts.js';
import { PacketKind } from '../../../src/protocol/header.js';
import { Ledger, PacketCounts, PortColumn } from '../../../src/result/measurement.js';

const NS = 1000;
const PORTS = 3;
const CABLE_PS = 100 * NS;
const [SWITCH, FAR_ENDS] = [0, 1];

/**
 * One switch with three ports of 8 Gb/s, so that a byte takes a nanosecond. A packet's destination is its egress port.
 * `link` changes every port's settings, and `accountOf` gives the buffer account of an ingress port and virtual lane.
 */
export function benchOf(SwitchClass, { link = {}, trimming = false, accountOf = () => new OwnQueues() } = {}) {
  const [pool, counts, ledger] = [new Pool(2 ** 12), new PacketCounts(), new Ledger()];
  const scheduler = new Scheduler({
    pool,
    arrivals: new Arrivals(pool),
    memberCount: 2,
    memberOfPort: new Int32Array(2 * PORTS).fill(SWITCH).fill(FAR_ENDS, PORTS),
    windowPs: CABLE_PS,
    firstStartPs: 0,
    reachPs: 4 * CABLE_PS,
  });
  const linkSetup = {
    pool,
    counts,
    ledger,
    scheduler,
    portLedger: new Float64Array(PORTS * PortColumn.Count),
    busyUntilPs: new Float64Array(PORTS),
    queuedPs: new Float64Array(PORTS),
    rateGbps: 8,
    cablePs: CABLE_PS,
    peerLatencyPs: 0,
    leadBytes: Infinity,
    controlLimitBytes: Infinity,
    dataLimitBytes: Infinity,
    markings: [],
    weights: [1, 1],
    packetGapPs: 0,
    ...link,
  };
  const ports = Array.from(
    { length: PORTS },
    (_, number) =>
      new Port({
        link: new Link(linkSetup, [], 0),
        number,
        peerPort: PORTS + number,
        peerMember: FAR_ENDS,
        randomKey: 1,
      }),
  );
  const service = { trimming, transport: { framing: { trimmedBytes: 10 } } };
  const node = new SwitchClass({
    pool,
    counts,
    ledger,
    ports,
    fabric: { switch: { eitherVictim: false }, routing: {} },
    lanes: { services: [undefined, service, service] },
    router: { portFor: (destination) => destination },
    branches: [],
    accounts: ports.flatMap((port) => Array.from({ length: VirtualLane.Count }, (_, lane) => accountOf(port, lane))),
  });

  const sent = ports.map(() => []);
  function receive({ records, count }, startPs) {
    for (const record of records.subarray(0, count)) {
      const meta = pool.words[record + Word.Meta];
      sent[pool.words[record + Word.Port] - PORTS].push({
        psn: pool.words[record + Word.Sequence],
        endNs: (startPs + pool.words[record + Word.Time] - CABLE_PS) / NS,
        kind: kindOf(meta),
        lane: laneOf(meta),
        bytes: meta & Meta.SizeMask,
        flags: (meta & Meta.FlagsMask) >> Meta.HeaderShift,
      });
    }
    return Infinity;
  }
  scheduler.members.push(node, { run: receive, prefetch: () => 0 });

  /** Has a packet arrive whole at `atNs`. By default it is 100 bytes of data, from port 1 to port 0. */
  function arrive(atNs, psn, { from = 1, to = 0, bytes = 100, kind = PacketKind.Data, lane = 1 } = {}) {
    const record = scheduler.reserveAt(from, atNs * NS);
    pool.words.fill(0, record + Word.Path, record + Word.Count);
    pool.words[record + Word.Destination] = to;
    pool.words[record + Word.Meta] = packMeta(kind, lane, bytes);
    pool.words[record + Word.Sequence] = psn;
  }

  /** Runs until nothing is left to do. Gives what each port sent, with the time at which its last bit left. */
  function run() {
    while (scheduler.nextStartPs < Infinity) scheduler.runWindow(scheduler.nextStartPs, Infinity);
    return sent;
  }

  return { arrive, run, counts };
}
