import { OperationKind } from '../../../workload/program.js';
import type { PacketJob } from '../job.js';
import type { Lanes } from '../lanes.js';
import { readTreePacket, TREE_WORDS } from '../tree-record.js';
import { MemoryAgent } from './memory-agent.js';
import type { NicDirectory } from './nic-directory.js';
import type { SharedLink } from './shared-link.js';
import { TreeClient, TreeClients } from './tree-client.js';

interface Seat {
  readonly client: TreeClient;
  readonly link: SharedLink;
}

/** What acts for the operations that are not a fixed message: aggregations and memory accesses. */
export class Agents {
  private readonly memoryAgents = new Map<number, MemoryAgent>();
  /** By stream, and then by host. */
  private readonly seats: Map<number, Seat>[];
  /** By network, and then by host: its streams, each with its place there. */
  private readonly memberships: Map<number, [stream: number, member: number][]>[];

  constructor(
    private readonly job: PacketJob,
    private readonly contextOf: () => NicDirectory,
  ) {
    const { streams } = job.program;
    this.seats = streams.map(() => new Map());
    this.memberships = job.networks.map(() => new Map());
    for (const [stream, { network, hosts }] of streams.entries()) {
      const byHost = this.memberships[network];
      for (const [member, host] of hosts.entries()) byHost.set(host, [...(byHost.get(host) ?? []), [stream, member]]);
    }
  }

  isOnTrees(network: number, host: number): boolean {
    return this.memberships[network].has(host);
  }

  /** Lets a host's streams share its link. */
  seat(network: number, host: number, link: SharedLink, port: number, lanes: Lanes): void {
    const trees = new TreeClients();
    for (const [number, member] of this.memberships[network].get(host) ?? []) {
      const stream = this.job.program.streams[number];
      const client = new TreeClient({
        job: this.job,
        context: this.contextOf(),
        stream,
        member,
        port,
        lane: lanes.firstOfClass[stream.trafficClass],
      });
      trees.clients.push(client);
      this.seats[number].set(host, { client, link });
    }
    if (trees.clients.length > 0) link.users.push(trees);
  }

  wake(operation: number, nowPs: number): void {
    const { kind, connection, rank } = this.job.program;
    if (kind[operation] === OperationKind.Access) {
      this.ensureMemoryAgent(operation).wake(nowPs);
      return;
    }
    const { client, link } = this.seatOf(connection[operation], rank[operation]);
    client.wake(operation, nowPs);
    link.pump(nowPs);
  }

  onResult(host: number, record: number, nowPs: number): void {
    const { pool, ledger } = this.contextOf();
    const packet = readTreePacket(pool, record);
    ledger.consumedPackets++;
    this.seatOf(packet.operand.call, host).client.onResult(pool.words[record + TREE_WORDS.tree], packet, nowPs);
  }

  onFrame(connection: number, frame: number, nowPs: number): void {
    this.ensureMemoryAgent(this.contextOf().connections.table.accessor[connection]).onFrame(connection, frame, nowPs);
  }

  private seatOf(call: number, host: number): Seat {
    return this.seats[this.job.program.switchCalls[call].stream].get(host) as Seat;
  }

  private ensureMemoryAgent(operation: number): MemoryAgent {
    const known = this.memoryAgents.get(operation);
    if (known !== undefined) return known;
    const agent = new MemoryAgent(this.job, this.contextOf(), operation);
    this.memoryAgents.set(operation, agent);
    return agent;
  }
}
