import { type BuiltScenario, loadAndBuild } from '../build/build.js';
import { InputError } from '../core/errors.js';
import { ScenarioDocument } from '../scenario/document.js';
import type { PacketJob } from './packet/job.js';
import type { Platform } from './platform.js';

/** A shorter run would not win back the twentieth of a second. */
const LEAST_PACKETS = 200_000;
/** V8 keeps whole numbers below 2^31 apart from doubles, so times past 2.1 ms are a new kind of value to it. */
const LONG_RUN_PS = 2 ** 30;
const HOSTS = 12;

/** Compiled code outlives a run, and so does this. No result depends on it. */
let isWarmHere = false;

/** Small flows that queue, are marked, trimmed or paused, outgrow their first logs, and end. */
function flowsAt(at: string): object[] {
  return Array.from({ length: HOSTS }, (_, from) => {
    const common = { from, to: from < HOSTS / 2 ? HOSTS - 1 : from - HOSTS / 2, at, connection: from };
    return [
      { ...common, size: '5kB' },
      { ...common, size: from < 2 ? '400kB' : '40kB' },
    ];
  }).flat();
}

/**
 * A tiny job on the same fabric, to be run first and thrown away. V8 discards optimised code whenever a run takes a
 * branch for the first time; after this it compiles the engine about once, and not four times. That gains 5% on a run
 * of two seconds, and 10% on two threads.
 */
export async function buildWarmUpJob(
  { scenario, networks, program, ideal, timeLimitPs }: BuiltScenario,
  isOnThisThread: boolean,
  platform: Platform,
): Promise<PacketJob | undefined> {
  const bytes = program.totalBytes * Math.min(1, timeLimitPs / ideal.finishPs);
  if (bytes < LEAST_PACKETS * networks[0].fabric.packetBytes || networks.length > 1) return undefined;
  if (isOnThisThread && isWarmHere) return undefined;
  isWarmHere ||= isOnThisThread;
  const document = new ScenarioDocument({
    cluster: { accelerators: HOSTS },
    topology: { kind: 'clos', tiers: 2, rate: '100Gbps', latency: '500ns' },
    fabric: scenario.fabric,
    workload: { kind: 'flows', flows: flowsAt(ideal.finishPs > LONG_RUN_PS ? '3ms' : '0us') },
  });
  try {
    const small = await loadAndBuild(document, platform);
    const watched = { flows: [], ports: [] };
    return {
      networks: small.networks,
      program: small.program,
      seed: 1,
      recordFlows: true,
      isSampled: false,
      watched,
      tuning: {},
    };
  } catch (error) {
    // Some fabrics cannot be laid out so.
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
