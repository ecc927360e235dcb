import type { RunResult } from '../../analysis/run/result.js';
import { runScenario } from '../../analysis/run/run.js';
import { readHtsimScenario } from '../../build/load/htsim.js';
import { InputError } from '../../core/errors.js';
import { expectedOneOf } from '../../core/suggest.js';
import type { RunOptions } from '../../engine/engine.js';
import type { Platform } from '../../engine/platform.js';
import { type HtsimCase, parseHtsimCases } from '../../formats/htsim/cases.js';
import { HTSIM_PROTOCOLS, HtsimFlags } from '../../formats/htsim/flags.js';
import type { NamedText } from '../../formats/input.js';
import { packetsIn } from '../../result/result.js';
import {
  type Agreement,
  type CaseAgreement,
  compareQuantity,
  type Quantity,
  summariseCaseAgreement,
} from './agreement.js';

interface HtsimQuantity extends Quantity<RunResult> {
  /** Rare events may also differ by this share of the data packets. */
  packetShare?: number;
}

const QUANTITIES: Record<string, HtsimQuantity> = {
  flowsFinished: { of: (result) => result.flows.finished, floor: 0 },
  newPackets: { of: (result) => packetsIn(result).new, floor: 0 },
  fctMeanUs: { of: (result) => result.flows.fctUs?.mean, floor: 0.05, isTime: true },
  fctP50Us: { of: (result) => result.flows.fctUs?.p50, floor: 0.1, isTime: true },
  fctP99Us: { of: (result) => result.flows.fctUs?.p99, floor: 0.1, isTime: true },
  fctMaxUs: { of: (result) => result.flows.fctUs?.max, floor: 0.1, isTime: true },
  lastFinishUs: { of: (result) => result.finishUs, floor: 0.1, isTime: true },
  retransmits: { of: (result) => packetsIn(result).retransmitted, floor: 0.25, packetShare: 0.02 },
  nacks: { of: (result) => packetsIn(result).nacks, floor: 0.25, packetShare: 0.02 },
  acks: { of: (result) => packetsIn(result).acks, floor: 0.15 },
};

const LONE_FLOW_FLOOR = 0.01;

function compareCase(peerCase: HtsimCase, singlePath: boolean, runs: readonly RunResult[]): Agreement[] {
  const { workload } = peerCase;
  return Object.entries(QUANTITIES).flatMap(([quantity, { of, floor, isTime, packetShare = 0 }]) => {
    const share = !isTime ? floor : workload.flows === 1 ? LONE_FLOW_FLOOR : floor * (singlePath ? 2 : 1);
    return compareQuantity(peerCase, quantity, runs.map(of), { share, amount: packetShare * workload.dataPackets });
  });
}

export function readHtsimCases(source: NamedText): HtsimCase[] {
  return parseHtsimCases(source, Object.keys(QUANTITIES));
}

/** Runs a case's command line as `fabriclab htsim` would, and lays the results beside the peer's. */
export async function runHtsimCase(
  peerCase: HtsimCase,
  file: string,
  options: RunOptions,
  platform: Platform,
): Promise<CaseAgreement> {
  const { id, htsim } = peerCase;
  const programs = HTSIM_PROTOCOLS.map((name) => `htsim_${name}`);
  const protocol = HTSIM_PROTOCOLS[programs.indexOf(htsim.program)];
  if (protocol === undefined)
    throw new InputError(`${file}: ${id}: program: ${expectedOneOf(htsim.program, programs)}`);
  const flags = new HtsimFlags(protocol, htsim.args);
  const document = await readHtsimScenario(
    flags,
    { fromFile: file, warn: (message) => options.onWarning?.(message) },
    platform,
  );
  const runs: RunResult[] = [];
  for (const { seed } of peerCase.runs) {
    if (runs.length === 0 || !options.signal?.aborted)
      runs.push(await runScenario(document.with(['seed'], seed, file), options, platform));
  }
  const quantities = compareCase(peerCase, protocol === 'roce' || flags.number('-paths') === 1, runs);
  return summariseCaseAgreement(id, runs.length, quantities);
}
