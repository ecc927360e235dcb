import { type DetailedRun, runScenarioInDetail } from '../../analysis/run/run.js';
import { spreadOf } from '../../analysis/statistics.js';
import { loadAndBuild } from '../../build/build.js';
import { InputError } from '../../core/errors.js';
import { Random, streamKey } from '../../core/random.js';
import { PS_PER_NS, PS_PER_US, psPerByte } from '../../core/units.js';
import type { RunOptions } from '../../engine/engine.js';
import type { Platform } from '../../engine/platform.js';
import type { NamedText } from '../../formats/input.js';
import { type Ns3Case, parseNs3Cases, SIZE_BANDS } from '../../formats/ns3/cases.js';
import { readFlowList } from '../../formats/ns3/flows.js';
import { networkOfNs3 } from '../../formats/ns3/network.js';
import { fabricOfNs3 } from '../../formats/ns3/parameters.js';
import { readNs3Topology } from '../../formats/ns3/topology.js';
import { type FlowRow, packetsIn } from '../../result/result.js';
import { ScenarioDocument } from '../../scenario/document.js';
import type { Paths } from '../../topology/paths.js';
import { pathDelayPs } from '../../topology/topology.js';
import { type Agreement, agreementOf, type CaseAgreement, caseAgreementOf, type Quantity } from './agreement.js';

const QUANTITIES: Record<string, Quantity<DetailedRun>> = {
  flowsFinished: { of: ({ result }) => result.flows.finished, floor: 0 },
  fctMeanUs: { of: ({ result }) => result.flows.fctUs?.mean, floor: 0.05, isTime: true },
  fctP50Us: { of: ({ result }) => result.flows.fctUs?.p50, floor: 0.1, isTime: true },
  fctP99Us: { of: ({ result }) => result.flows.fctUs?.p99, floor: 0.1, isTime: true },
  lastFinishUs: { of: ({ result }) => result.finishUs, floor: 0.1, isTime: true },
  victimFctUs: { of: ({ tables }) => [...tables.flows()].at(-1)?.fctUs, floor: 0.2 },
  pauses: { of: ({ result }) => packetsIn(result).pauses, floor: 0.5 },
  pausesBetweenSwitches: {
    of: ({ tables }) => [...tables.links()].reduce((sum, link) => sum + (link.tier > 0 ? link.pauses : 0), 0),
    floor: 0.5,
  },
};

/** Of the slowdowns in one band of sizes, in rising order. */
const BAND_QUANTITIES: Record<string, Quantity<readonly number[]>> = {
  slowdownMean: { of: (slowdowns) => spreadOf(slowdowns).mean, floor: 0.2 },
  slowdownP99: { of: (slowdowns) => slowdowns[Math.ceil(0.99 * slowdowns.length) - 1], floor: 0.35 },
};

/** ns-3's slowdowns are against a flow with these headers, whatever the controller adds. */
const PLAIN_HEADER_BYTES = 48;

const JITTER_PS = 100 * PS_PER_NS;
/** A victim's time can double from one seed to the next, so three would say little. */
const LEAST_RUNS = 9;
/** Beyond this, timeouts are the rule, and the case is to show that. */
const MOST_SEEDS_PER_RUN = 4;

export function readNs3Cases(source: NamedText): Ns3Case[] {
  return parseNs3Cases(source, Object.keys(QUANTITIES), Object.keys(BAND_QUANTITIES));
}

function slowdownOf({ source, destination, bytes, fctUs = NaN }: FlowRow, paths: Paths, payloadBytes: number): number {
  const path = paths.between(source, destination);
  const perBytePs = path.map(({ link }) => psPerByte(link.rateGbps));
  const wireBytes = bytes + PLAIN_HEADER_BYTES * Math.ceil(bytes / payloadBytes);
  const alonePs =
    perBytePs.reduce((sum, linkPs) => sum + payloadBytes * linkPs, 2 * pathDelayPs(path)) +
    wireBytes * Math.max(...perBytePs);
  return (fctUs * PS_PER_US) / alonePs;
}

function bandAgreementsOf({ bySize, parameters }: Ns3Case, runs: readonly DetailedRun[], paths: Paths): Agreement[] {
  return Object.entries(SIZE_BANDS).flatMap(([band, endBytes], index, bands) => {
    const figures = bySize?.[band];
    if (!figures) return [];
    const slowdowns = runs.map(({ tables }) =>
      [...tables.flows()]
        .filter(({ bytes }) => bytes >= (bands[index - 1]?.[1] ?? 0) && bytes < endBytes)
        .map((flow) => slowdownOf(flow, paths, parameters.packet.mtuPayloadBytes))
        .sort((left, right) => left - right),
    );
    return Object.entries(BAND_QUANTITIES)
      .flatMap(([quantity, { of, floor }]) => agreementOf(figures, quantity, slowdowns.map(of), { share: floor }))
      .map((agreement) => ({ ...agreement, quantity: `${band}.${agreement.quantity}` }));
  });
}

/** Gives the scenario for a seed. As in the peer's variations, starts are jittered, which breaks the lock-step of like flows. */
async function scenariosOf(
  { files, parameters }: Ns3Case,
  file: string,
  platform: Platform,
): Promise<(seed: number) => ScenarioDocument> {
  const topologyFile = await platform.openFile(files.topology, file);
  const { hostNames, endpointOfNode } = networkOfNs3(await readNs3Topology(topologyFile));
  const { source, destination, bytes, startPs } = await readFlowList(await platform.openFile(files.flows, file));
  const stranger = [...source, ...destination].find((node) => !((endpointOfNode?.[node] ?? -1) >= 0));
  if (stranger !== undefined) throw new InputError(`${files.flows}: node ${stranger} is no host of ${files.topology}.`);
  const fabric = fabricOfNs3(parameters);
  return (seed) => {
    const random = new Random(streamKey(seed, 'jitter'));
    const flows = Array.from(bytes, (size, flow) => ({
      from: endpointOfNode?.[source[flow]],
      to: endpointOfNode?.[destination[flow]],
      size,
      at: `${startPs[flow] + random.below(JITTER_PS)}ps`,
    }));
    return new ScenarioDocument({
      fidelity: 'packet',
      seed,
      cluster: { accelerators: hostNames.length },
      topology: { kind: 'graph', path: topologyFile.fullPath },
      fabric,
      workload: { kind: 'flows', flows },
    });
  };
}

/** ns-3 has no timeout, so its figures are of runs that lost no flow's tail. Runs that need one are left out here too. */
async function runSeeds(
  scenarioOf: (seed: number) => ScenarioDocument,
  count: number,
  options: RunOptions,
  platform: Platform,
): Promise<{ runs: DetailedRun[]; seedsLeftOut: number }> {
  const runs: DetailedRun[] = [];
  let seedsLeftOut = 0;
  for (let seed = 1; runs.length < count; seed++) {
    const run = await runScenarioInDetail(scenarioOf(seed), { flows: [], links: [] }, options, platform);
    if (options.signal?.aborted) return { runs: [run], seedsLeftOut };
    if (packetsIn(run.result).timeouts === 0 || seed > MOST_SEEDS_PER_RUN * count) runs.push(run);
    else seedsLeftOut++;
  }
  return { runs, seedsLeftOut };
}

async function compareWith(
  ns3Case: Ns3Case,
  file: string,
  options: RunOptions,
  platform: Platform,
): Promise<CaseAgreement> {
  const scenarioOf = await scenariosOf(ns3Case, file, platform);
  const { runs, seedsLeftOut } = await runSeeds(
    scenarioOf,
    Math.max(LEAST_RUNS, ns3Case.runs.length),
    options,
    platform,
  );
  const { spines, cores } = ns3Case.parameters.topology;
  const isHashed = (cores ?? spines ?? 1) > 1;
  const { paths } = await loadAndBuild(scenarioOf(1), platform);
  const agreement = caseAgreementOf(ns3Case.id, runs.length, [
    ...Object.entries(QUANTITIES).flatMap(([quantity, { of, floor, isTime }]) =>
      agreementOf(ns3Case, quantity, runs.map(of), { share: isTime && isHashed ? 2 * floor : floor }),
    ),
    ...bandAgreementsOf(ns3Case, runs, paths[0]),
  ]);
  return { ...agreement, seedsLeftOut };
}

/** Runs a case's files with its settings, and lays the results beside the peer's. */
export function runNs3Case(
  ns3Case: Ns3Case,
  file: string,
  options: RunOptions,
  platform: Platform,
): Promise<CaseAgreement> {
  return compareWith(ns3Case, file, options, platform).catch((error) => {
    throw error instanceof InputError ? new InputError(`${file}: ${ns3Case.id}: ${error.message}`) : error;
  });
}
