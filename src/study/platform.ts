import type { PacketJob } from '../packet/job.js';
import type { ShardGroup } from '../packet/simulation.js';

export interface MemoryLimits {
  readonly totalBytes: number;
  readonly heapBytes: number;
}

/** What a study needs from the machine it runs on. */
export interface Platform {
  /** What a run can have: in all, and for JavaScript objects. */
  memory(): Promise<MemoryLimits>;
  /** Reads a text file. A relative path starts from the folder of `fromFile`, if that is given. */
  readText(path: string, fromFile?: string): Promise<{ text: string; fullPath: string; isFile: boolean }>;
  sha256(text: string): Promise<string>;
  /** Lets waiting events, such as a signal, be handled. */
  pause(): Promise<void>;
  startThreads(job: PacketJob, pluginUrls: readonly string[], threads: number): Promise<ShardGroup>;
}
