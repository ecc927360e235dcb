import type { Feedback } from '../../../protocol/congestion.js';
import type { Header } from '../../../protocol/header.js';
import type { Ledger, PacketCounts } from '../../../result/measurement.js';
import type { LinkLayer } from '../link-layer.js';
import type { Pool } from '../pool.js';
import type { PortTable } from '../port-table.js';
import type { Tap } from '../tap.js';
import type { Connections } from './connections.js';
import type { Operations } from './operations.js';
import type { Payloads } from './payloads.js';
import type { QueuePairs } from './queue-pairs.js';

/** Where a NIC hands what is no ordinary message: a tree's result, or a frame of memory commands. */
export interface AgentInbox {
  onResult(host: number, record: number, nowPs: number): void;
  onFrame(connection: number, frame: number, nowPs: number): void;
}

/** What all the endpoints of one thread share. */
export interface EndpointContext {
  readonly pool: Pool;
  readonly ports: PortTable;
  readonly linkLayer: LinkLayer;
  readonly counts: PacketCounts;
  readonly ledger: Ledger;
  readonly connections: Connections;
  readonly queuePairs: QueuePairs;
  readonly operations: Operations;
  readonly agents: AgentInbox;
  readonly payloads: Payloads | undefined;
  readonly tap: Tap | undefined;
  readonly portOffsets: readonly number[];
  readonly incoming: Header;
  readonly outgoing: Header;
  readonly feedback: Feedback;
}
