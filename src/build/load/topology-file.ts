import { InputError, underKeyAsync } from '../../core/errors.js';
import { asList } from '../../core/fields.js';
import { counted, formatCount, formatRate } from '../../core/format.js';
import { parseRateGbps, parseTimePs } from '../../core/units.js';
import { readDump } from '../../formats/infiniband/ibnetdiscover.js';
import { describeOneSidedCables, networkOfDump } from '../../formats/infiniband/network.js';
import type { ListedNetwork } from '../../formats/listed-network.js';
import { networkOfNs3 } from '../../formats/ns3/network.js';
import { readNs3Topology } from '../../formats/ns3/topology.js';
import { expectFormat } from '../../formats/recognise.js';
import type { Scenario } from '../../scenario/schema.js';
import { type TopologyChoice, USUAL_RATE } from '../../scenario/topology-schema.js';
import { USUAL_LATENCY } from '../cluster/links.js';
import { designScaleUp, resolveDomainSize } from '../cluster/scale-up.js';
import type { HostSystem } from './host-system.js';
import { checkHash } from './open.js';

export interface TopologyFile extends ListedNetwork {
  readonly name: string;
}

const TOPOLOGY_FORMATS = ['hpcc-topology', 'simai-topology', 'ibnetdiscover', 'ibnetdiscover-ports'] as const;

async function readNetwork(
  path: string,
  system: HostSystem,
  scenarioFile: string | undefined,
): Promise<{ listed: TopologyFile; fullPath: string; sha256: string }> {
  const file = await system.openFile(path, scenarioFile);
  const { name, fullPath } = file;
  if (!file.isFile) throw new InputError('a topology is read more than once, so it cannot come through a pipe.');
  const format = await expectFormat(file, TOPOLOGY_FORMATS);
  const dump = format.startsWith('ibnetdiscover') ? await readDump(file) : undefined;
  const partiality = dump && describeOneSidedCables(dump);
  if (partiality !== undefined) throw new InputError(partiality);
  const network = dump ? networkOfDump(dump, name) : networkOfNs3(await readNs3Topology(file));
  return { listed: { ...network, name }, fullPath, sha256: await file.sha256() };
}

/** Keys that are set, and that the file's own values leave nothing to do. */
function idleKeyWarnings({ rate, latency, physical }: TopologyChoice, { name, links }: TopologyFile): string[] {
  const hasDelays = links.every(({ latencyPs }) => latencyPs !== undefined);
  const isIdle = {
    rate:
      links.every(({ rateGbps }) => rateGbps !== undefined) &&
      asList(rate).some((value) => parseRateGbps(value) !== parseRateGbps(USUAL_RATE)),
    latency: hasDelays && asList(latency ?? []).some((value) => parseTimePs(value) !== parseTimePs(USUAL_LATENCY)),
    physical: hasDelays && physical !== undefined,
  };
  return Object.entries(isIdle).flatMap(([key, idle]) =>
    idle
      ? `topology.${key} does not change the ${key === 'rate' ? 'rate' : 'delay'} of any link: ${name} states them all.`
      : [],
  );
}

function scaleUpWarnings(cluster: Scenario['cluster'], { name, scaleUp, servers }: TopologyFile): string[] {
  if (cluster.scaleUp === undefined || (scaleUp ?? servers) === undefined) return [];
  const design = designScaleUp(cluster, 1);
  const domain = resolveDomainSize(cluster, design);
  if (scaleUp !== undefined) {
    const fileGbps = scaleUp.links * parseRateGbps(scaleUp.rate);
    const isSame =
      domain === Math.min(scaleUp.domain, cluster.accelerators) &&
      design?.plan.shape === 'switched' &&
      design.plan.links * parseRateGbps(design.wiring.rate) === fileGbps;
    return isSame
      ? []
      : [
          `the scenario's scale-up network takes the place of ${name}'s NVSwitches, which join ${scaleUp.domain} GPUs at ${formatRate(fileGbps)} each.`,
        ];
  }
  const split = (servers ?? [])
    .slice(0, cluster.accelerators)
    .findIndex(
      (server, endpoint, all) =>
        endpoint > 0 &&
        (endpoint % domain === 0 ? server !== undefined && server === all[endpoint - 1] : server === undefined),
    );
  return split < 0
    ? []
    : [
        `from endpoint ${split} on, domains of ${domain} are not whole servers of ${name}, some of which have other counts of adapters or no name. Rails there are not the real ones.`,
      ];
}

/** Reads the file that `topology.path` names, if it names one, and fills in what follows from it. */
export async function withTopologyFile(
  scenario: Scenario,
  system: HostSystem,
  scenarioFile: string | undefined,
): Promise<{ scenario: Scenario; listed?: TopologyFile; warnings: string[] }> {
  const { topology, cluster: given } = scenario;
  const refuse = (key: string, message: string): never => {
    throw new InputError(message, ['topology', key]);
  };
  for (const key of ['sha256', 'nvSwitches'] as const)
    if (topology.path === undefined && topology[key] !== undefined) refuse(key, 'this needs a path.');
  if (topology.path === undefined) return { scenario, warnings: [] };
  if (topology.kind !== 'graph') refuse('path', `this is a key of kind graph, and the kind is ${topology.kind}.`);
  if (topology.links !== undefined) refuse('links', 'give either links or path.');
  const { listed, fullPath, sha256 } = await underKeyAsync(
    ['topology', 'path'],
    readNetwork(topology.path, system, scenarioFile),
  );
  checkHash(topology.sha256, sha256, 'topology', ['topology']);
  const hosts = counted(listed.hostNames.length, 'host');
  if (given.accelerators > listed.hostNames.length)
    throw new InputError(`${listed.name} has only ${hosts}; got ${formatCount(given.accelerators)}.`, [
      'cluster',
      'accelerators',
    ]);
  const cluster = { ...given, scaleUp: given.scaleUp ?? (topology.nvSwitches === false ? undefined : listed.scaleUp) };
  // The cluster now describes the NVSwitches, so a scenario that is made from this one can leave them out.
  const filled = { ...topology, path: fullPath, sha256, ...(listed.scaleUp && { nvSwitches: false }) };
  const warnings = [
    ...listed.warnings,
    ...(given.accelerators < listed.hostNames.length
      ? [`${listed.name} has ${hosts}; only the first ${formatCount(given.accelerators)} are built.`]
      : []),
    ...idleKeyWarnings(topology, listed),
    ...scaleUpWarnings(cluster, listed),
  ];
  return { scenario: { ...scenario, cluster, topology: filled }, listed, warnings };
}
