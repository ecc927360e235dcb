import type { HostSystem } from '../build/load/host-system.js';
import type { PacketJob } from './packet/job.js';
import type { ShardGroup } from './packet/simulation.js';

/** Another thread, which does whole runs. */
export interface TaskWorker {
  send(message: unknown): void;
  close(): Promise<void>;
}

/** What a run needs from the machine: Node, or a browser. */
export interface Platform extends HostSystem {
  /** Lets waiting events, such as a signal, be handled. */
  pause(): Promise<void>;
  readonly cores: number;
  /** `hear` gets each of its messages; and nothing, if it has died. */
  startTaskWorker(hear: (reply?: unknown) => void): TaskWorker;
  /** Says that threads are about to be asked for, so that they can start while the scenario is built. */
  prepareThreads?(threads: number): void;
  /** Unset where threads cannot share memory. */
  startThreads?(job: PacketJob, pluginUrls: readonly string[], threads: number): ShardGroup;
}
