import { InputError } from '../core/errors.js';
import { expectedOneOf } from '../core/suggest.js';
import type { BalancerFactory } from '../protocol/balancer.js';
import { Bitmap } from '../protocol/balancers/bitmap.js';
import { Mixed } from '../protocol/balancers/mixed.js';
import { Oblivious } from '../protocol/balancers/oblivious.js';
import { Reps } from '../protocol/balancers/reps.js';
import { RepsLegacy } from '../protocol/balancers/reps-legacy.js';
import { SinglePath } from '../protocol/balancers/single-path.js';
import { Dcqcn } from '../protocol/congestion/dcqcn.js';
import { EcnWindow } from '../protocol/congestion/ecn-window.js';
import { FixedWindow } from '../protocol/congestion/fixed-window.js';
import { Nscc, NsccGains } from '../protocol/congestion/nscc.js';
import type { CongestionFactory } from '../protocol/congestion.js';
import type { Fabric } from './fabric.js';
import { guardBalancer, guardController, type Plugin } from './plugin.js';

const unlimited = (): CongestionFactory => () => new FixedWindow(Infinity);

function nscc({ nscc: settings, transport, packetBytes }: Fabric): CongestionFactory {
  const { lineRateGbps, networkRttPs, framing } = transport;
  const gains = new NsccGains(settings, {
    lineRateGbps,
    networkRttPs,
    packetBytes,
    payloadBytes: framing.payloadBytes,
  });
  return (context) => new Nscc(gains, context);
}

/** The sender's part of each congestion control. Receiver credit is the transport's, and works beside any of them. */
const CONTROLLERS: Record<string, (fabric: Fabric) => CongestionFactory> = {
  nscc,
  'receiver-credit': unlimited,
  both: nscc,
  dcqcn: (fabric) => (context) => new Dcqcn(fabric.dcqcn, context),
  'ecn-window': () => (context) => new EcnWindow(context),
  'fixed-window': () => (context) => new FixedWindow(context.initialWindowBytes),
  none: unlimited,
};

const BALANCERS: Record<string, BalancerFactory> = {
  mixed: (context) => new Mixed(context),
  oblivious: (context) => new Oblivious(context),
  bitmap: (context) => new Bitmap(context),
  reps: (context) => new Reps(context),
  'reps-legacy': (context) => new RepsLegacy(context),
  single: (context) => new SinglePath(context),
};

export const CONTROLLER_NAMES = Object.keys(CONTROLLERS);
export const BALANCER_NAMES = Object.keys(BALANCERS);

export interface Algorithms {
  readonly controller: CongestionFactory;
  readonly balancer: BalancerFactory;
}

/** The plug-ins' factory of that name, or nothing if it is built in. */
function findAdded<T>(
  key: string,
  name: string,
  builtIn: string[],
  tables: (Record<string, T> | undefined)[],
): T | undefined {
  const added = tables.flatMap((table) => Object.entries(table ?? {}));
  const names = [...builtIn, ...added.map(([addedName]) => addedName)];
  const repeated = names.find((known, index) => names.indexOf(known) !== index);
  if (repeated !== undefined) throw new InputError(`a plug-in defines the ${key} "${repeated}", which exists already.`);
  if (!names.includes(name)) {
    throw new InputError(`${expectedOneOf(name, names)} One of your own needs --plugin FILE.`, ['fabric', key]);
  }
  return added.find(([addedName]) => addedName === name)?.[1];
}

export function findAlgorithms(fabric: Fabric, plugins: readonly Plugin[]): Algorithms {
  const { congestion, balancer } = fabric;
  const ownController = findAdded(
    'congestion',
    congestion,
    CONTROLLER_NAMES,
    plugins.map((plugin) => plugin.congestion),
  );
  const ownBalancer = findAdded(
    'balancer',
    balancer,
    BALANCER_NAMES,
    plugins.map((plugin) => plugin.balancers),
  );
  return {
    controller: ownController ? guardController(congestion, ownController) : CONTROLLERS[congestion](fabric),
    balancer: ownBalancer ? guardBalancer(balancer, ownBalancer) : BALANCERS[balancer],
  };
}
