import type { ClosRouter } from '../../../topology/routing/clos-router.js';
import type { Arrivals } from '../arrivals.js';
import type { Pool } from '../pool.js';
import { PortState, type PortTable, PortWord } from '../port-table.js';
import { QueueWord } from '../queue.js';
import { Word } from '../record.js';
import type { SimulationNode } from '../scheduler.js';
import type { SwitchBuffer } from './buffer.js';
import type { Forwarder } from './forwarder.js';
import { ListWord, type PortServer } from './port-server.js';

enum Few {
  Ports = 3,
}

export interface IndependentSetup {
  readonly ports: PortTable;
  readonly server: PortServer;
  readonly firstPort: number;
  readonly portCount: number;
  readonly router: ClosRouter | undefined;
  readonly forwarder: Forwarder | undefined;
  /** Set if it is shared. */
  readonly buffer: SwitchBuffer | undefined;
}

/** Reads the rows of the ports that a switch's mail may need. See `SimulationNode`. */
export function prefetchRows(
  ports: PortTable,
  firstPort: number,
  portCount: number,
  router: ClosRouter | undefined,
  head: number,
  tail: number,
): number {
  const { words } = ports.pool;
  let read = 0;
  if (tail - head > portCount * Word.Count) {
    for (let port = firstPort; port < firstPort + portCount; port++) read ^= ports.stateOf(port);
    return read;
  }
  for (let record = head; record < tail && router !== undefined; record += Word.Count) {
    const row = ports.rowOf(firstPort + router.portFor(words[record | Word.Destination], words[record | Word.Path]));
    read ^= words[row] ^ words[row | PortWord.Data];
  }
  return read;
}

/**
 * Runs a switch through a window in which its ports cannot affect each other. It takes one port at a time, which gives the
 * same results as taking all events in order, and makes a whole run a third quicker.
 */
export class IndependentPorts implements SimulationNode {
  /** The indices of the ports with work; between visits, the first `busyCount` are those with a backlog. */
  readonly busyPorts: number[];
  busyCount = 0;
  private readonly pool: Pool;
  private readonly ports: PortTable;
  private readonly server: PortServer;
  private readonly firstPort: number;
  private readonly router: ClosRouter | undefined;
  private readonly forwarder: Forwarder | undefined;
  private readonly buffer: SwitchBuffer | undefined;

  constructor(setup: IndependentSetup) {
    this.busyPorts = new Array(setup.portCount + 1).fill(0);
    this.pool = setup.ports.pool;
    this.ports = setup.ports;
    this.server = setup.server;
    this.firstPort = setup.firstPort;
    this.router = setup.router;
    this.forwarder = setup.forwarder;
    this.buffer = setup.buffer;
  }

  run(arrivals: Arrivals, startPs: number, limitPs: number): number {
    const { pool, ports, server, busyPorts, firstPort, buffer } = this;
    const { firsts } = server;
    const { listEnd } = pool;
    const count = this.listByPort(arrivals, startPs);
    if (count > Few.Ports) this.prefetchPorts(count);
    pool.words[listEnd | Word.Time] = limitPs - 1 - startPs;
    server.begin(startPs, firstPort, buffer);
    let nextPs = Infinity;
    let backlogged = 0;
    for (let index = 0; index < count; index++) {
      const portIndex = busyPorts[index];
      const port = firstPort + portIndex;
      let record = firsts[portIndex];
      firsts[portIndex] = 0;
      for (;;) {
        record = server.serve(port, record);
        if (record === listEnd) break;
        server.overflow(port, record);
        record = pool.words[record | ListWord.Next];
      }
      if ((ports.stateOf(port) & PortState.Lanes) === 0) continue;
      busyPorts[backlogged++] = portIndex;
      nextPs = Math.min(nextPs, ports.busyUntilPs(port));
    }
    this.busyCount = backlogged;
    return nextPs;
  }

  prefetch(head: number, tail: number): number {
    const { ports, firstPort, busyPorts } = this;
    return busyPorts[0] ^ prefetchRows(ports, firstPort, busyPorts.length - 1, this.router, head, tail);
  }

  /** Their queues and their peers' mailboxes. With their rows, this gains 20% at 8,192 hosts. */
  private prefetchPorts(count: number): void {
    const { ports, busyPorts, firstPort } = this;
    const { words } = this.pool;
    let read = 0;
    for (let index = 0; index < count; index++) {
      const port = firstPort + busyPorts[index];
      const row = ports.rowOf(port);
      const head = words[row | PortWord.Data];
      const last = Math.max(0, words[row | PortWord.Data | QueueWord.Tail] - 1);
      read ^= words[head] ^ words[head | 16] ^ words[head | 32] ^ words[head | 48] ^ words[last];
      read ^= ports.links[port].scheduler?.prefetchBoxes(words[row | PortWord.PeerMember]) ?? 0;
    }
    this.pool.keepRead(read);
  }

  /** Routes change with time, so they are looked up in its order. Leaves out the packets that have none. */
  private routeByTable(forwarder: Forwarder, { records, count }: Arrivals, startPs: number): number {
    const { words } = this.pool;
    let routed = 0;
    for (let index = 0; index < count; index++) {
      const record = records[index];
      const portIndex = forwarder.portIndexFor(record, startPs + words[record | Word.Time]);
      words[record | ListWord.Next] = portIndex;
      if (portIndex >= 0) records[routed++] = record;
    }
    return routed;
  }

  /** Gives the count of the ports with work. */
  private listByPort(arrivals: Arrivals, startPs: number): number {
    const { words, listEnd } = this.pool;
    const { busyPorts, router, forwarder } = this;
    const { firsts } = this.server;
    const { records } = arrivals;
    const count = forwarder === undefined ? arrivals.count : this.routeByTable(forwarder, arrivals, startPs);
    let { busyCount } = this;
    for (let index = 0; index < busyCount; index++) firsts[busyPorts[index]] = listEnd;
    for (let index = count - 1; index >= 0; index--) {
      const record = records[index];
      const portIndex =
        router === undefined
          ? words[record | ListWord.Next]
          : router.portFor(words[record | Word.Destination], words[record | Word.Path]);
      const later = firsts[portIndex];
      firsts[portIndex] = record;
      // Without a branch, which could not be predicted: 1 for a port's first packet, or else 0.
      const isFirst = (later - 1) >>> 31;
      words[record | ListWord.Next] = later | Math.imul(listEnd, isFirst);
      busyPorts[busyCount] = portIndex;
      busyCount += isFirst;
    }
    return busyCount;
  }
}
