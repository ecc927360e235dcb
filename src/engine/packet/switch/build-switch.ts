import { Random, streamKey } from '../../../core/random.js';
import { depthBytes } from '../../../fabric/depth.js';
import { type Fabric, resolveHeadroomBytes } from '../../../fabric/fabric.js';
import { resolveSharedBufferBytes } from '../../../fabric/shared-buffer.js';
import { ClosRouter } from '../../../topology/routing/clos-router.js';
import { deriveSalt } from '../../../topology/routing/routing.js';
import {
  farNodeOf,
  INTERNAL_TIER,
  layerOf,
  leadsToHost,
  listPorts,
  measureSwitchSize,
  type Topology,
} from '../../../topology/topology.js';
import type { Lanes } from '../lanes.js';
import type { PortSetup } from '../port.js';
import { VirtualLane } from '../record.js';
import { type Account, LinkCreditAccount, OwnQueues, PauseAccount, SharedBuffer } from './accounts.js';
import { BackPressure } from './back-pressure.js';
import { FlowletChooser, PacketChooser } from './choosers.js';
import { FlatLink } from './flat/flat-link.js';
import { type Chooser, Forwarder } from './forwarder.js';
import { PerPortSwitch } from './per-port-switch.js';
import { PortLoads } from './port-loads.js';
import { type QueueingSetup, QueueingSwitch } from './queueing-switch.js';
import { ScheduledLeaf } from './scheduled/scheduled-leaf.js';
import type { Switch } from './switch.js';
import { Telemetry } from './telemetry.js';

export type SwitchParts = Pick<
  QueueingSetup,
  'pool' | 'counts' | 'ledger' | 'fabric' | 'lanes' | 'ports' | 'sourceOf' | 'branches'
>;

function buildAccounts({ fabric, lanes, ports }: SwitchParts, node: number): Account[] {
  const { topology } = lanes.routes;
  const { shared } = fabric.switch;
  const { pfc } = fabric;
  const { latencyPs } = layerOf(topology, node);
  const buffer =
    shared &&
    new SharedBuffer(
      resolveSharedBufferBytes(shared, measureSwitchSize(topology, node), fabric.packetBytes),
      shared.fraction,
    );
  const accounts: Account[] = new Array(ports.length * VirtualLane.Count).fill(buffer ?? new OwnQueues());
  for (const [portIndex, port] of ports.entries()) {
    const link = port.link.setup;
    const limits = pfc && {
      xoffBytes: pfc.xoff && depthBytes(pfc.xoff, link.rateGbps),
      resumeGapBytes: pfc.resumeGapBytes,
      headroomBytes: resolveHeadroomBytes(fabric, link.rateGbps, link.cablePs, latencyPs),
    };
    for (const [lane, service] of lanes.services.entries()) {
      if (!service?.lossless || (pfc?.edgeOnly && link.tier > 0)) continue;
      accounts[portIndex * VirtualLane.Count + lane] =
        buffer && limits ? new PauseAccount(buffer, limits, port, lane) : new LinkCreditAccount(port, lane);
    }
  }
  return accounts;
}

function buildChooser(parts: SwitchParts, loads: PortLoads, byFlowlet: boolean, seed: number): Chooser {
  const { flowletGapPs, reportIntervalPs } = parts.fabric.routing;
  const random = new Random(streamKey(seed, 'chooser', parts.ports[0].number));
  const { pool, counts, ports } = parts;
  const setup = {
    pool,
    counts,
    ports,
    loads,
    nextHops: parts.lanes.choices,
    looksAhead: reportIntervalPs !== undefined,
    random,
  };
  return byFlowlet ? new FlowletChooser(setup, flowletGapPs) : new PacketChooser(setup);
}

/** A NIC sees its own ports, so it spreads what may be reordered evenly over them, whatever the switches do. */
function chooseAdaptivity(fabric: Fabric, topology: Topology, node: number): Fabric['routing']['adaptive'] {
  return layerOf(topology, node).tier === INTERNAL_TIER ? 'packet' : fabric.routing.adaptive;
}

/** Hashing on a healthy Clos needs no table. */
function hashesPlainly(fabric: Fabric, { routes: { topology, isSteady } }: Lanes, node: number): boolean {
  const isFixed = fabric.routing.fixed === 'hash' && chooseAdaptivity(fabric, topology, node) === 'off';
  return topology.plan.kind === 'clos' && isSteady && isFixed;
}

/** Whether a `FlatSwitch` would do, unless it has a position in a tree. */
export function canBeFlat(fabric: Fabric, lanes: Lanes, node: number, ports: readonly PortSetup[]): boolean {
  const isPlain = fabric.simplestSwitch === 'flat' && hashesPlainly(fabric, lanes, node);
  return isPlain && ports.every(({ link }) => FlatLink.suits(link));
}

/** The simplest switch that has the fabric's mechanisms, so that a run pays only for those. */
export function buildSwitch(parts: SwitchParts, node: number, seed: number): Switch {
  const { pool, counts, ledger, fabric, lanes, ports, sourceOf, branches } = parts;
  const { topology } = lanes.routes;
  const adaptive = chooseAdaptivity(fabric, topology, node);
  const salt = deriveSalt(seed, ports[0].number);
  const loads = adaptive === 'off' ? undefined : new PortLoads(pool, ports, adaptive === 'flowlet');
  const needsTable = !hashesPlainly(fabric, lanes, node);
  const router = needsTable ? undefined : new ClosRouter(topology, node, salt);
  const chooser = loads && buildChooser(parts, loads, adaptive === 'flowlet', seed);
  const forwarder = needsTable ? new Forwarder(pool, lanes, fabric.routing, node, salt, chooser) : undefined;
  // Made by spreading, each set-up would have a hidden class of its own, and every read of one would be a search.
  if (loads === undefined && branches.length === 0 && fabric.simplestSwitch !== 'queueing')
    return new PerPortSwitch({ pool, counts, ledger, fabric, lanes, ports, router, forwarder });

  const rateGbps = ports.reduce((best, port) => Math.max(best, port.link.setup.rateGbps), 0);
  const accounts = buildAccounts(parts, node);
  const backPressure =
    fabric.backPressure &&
    new BackPressure(
      fabric.backPressure,
      lanes.buildMask((service) => service.backPressure),
      fabric.rttPs,
      rateGbps,
    );
  if (backPressure) accounts[0] = backPressure.buffer;
  const telemetry = fabric.services.some((service) => service.telemetry)
    ? new Telemetry(pool, ports.length, fabric.rttPs, lanes.services)
    : undefined;
  const setup = {
    pool,
    counts,
    ledger,
    fabric,
    lanes,
    ports,
    router,
    forwarder,
    sourceOf,
    branches,
    accounts,
    loads,
    telemetry,
    backPressure,
  };
  const portIndexOfAddress = new Map(
    listPorts(topology, node).flatMap((port, portIndex): [number, number][] =>
      leadsToHost(topology, port) ? [[topology.addressOfHost[farNodeOf(topology, port)], portIndex]] : [],
    ),
  );
  return fabric.scheduler && portIndexOfAddress.size > 0
    ? new ScheduledLeaf(setup, fabric.scheduler, portIndexOfAddress)
    : new QueueingSwitch(setup);
}
