import { ESTIMATES, LARGEST_CHIP, type Price, type PriceName } from '../../fabric/prices.js';
import type { CostGroup, CostItem, CostResult } from '../../result/cost.js';
import type { PriceChanges } from '../../scenario/price-schema.js';
import type { Inventory, LinkCount, NetworkInventory, SwitchCount } from './inventory.js';
import { isOptical, type PricedMedium } from './media.js';

/** An item before it is priced: `units` of its entry, which carry `gbps` in all. */
interface Purchase extends Pick<CostItem, 'kind' | 'name' | 'count' | 'ports' | 'pricedPorts'> {
  readonly price: PriceName;
  readonly units: number;
  readonly gbps: number;
}

const CABLE_ITEMS: Record<PricedMedium, { name: string; price: PriceName }> = {
  board: { name: 'links on boards', price: 'boardTrace' },
  'passive-copper': { name: 'passive copper cables', price: 'passiveCopper' },
  'active-copper': { name: 'active copper cables', price: 'activeCopper' },
  fibre: { name: 'fibres', price: 'fibre' },
  'hollow-fibre': { name: 'hollow fibres', price: 'hollowFibre' },
};

const PAIRS = [
  ['dollars', 'dollarsPer100Gbps'],
  ['watts', 'wattsPer100Gbps'],
] as const;

/** A quote is a whole price: with one of a pair of figures given, the other is 0, and not its estimate. */
export function completed(given: Partial<Price> = {}): Partial<Price> {
  const pairs = PAIRS.filter((pair) => pair.some((name) => given[name] !== undefined));
  return Object.fromEntries(pairs.flat().map((name) => [name, given[name] ?? 0]));
}

/** A switch that no chip can be is a tree of chips, which has two more ports for each outer one with every tier. */
function chipPortsPerPort({ radix, ports, gbps }: SwitchCount, chipGbps: number): number {
  const chipRadix = Math.max(4, (chipGbps * ports) / gbps);
  let tiers = 1;
  for (let reach = chipRadix; Math.round(reach) < radix; reach *= chipRadix / 2) tiers++;
  return 2 * tiers - 1;
}

function switchPurchase(switches: SwitchCount, chipGbps: number): Purchase {
  const { layer, price, count, ports, gbps } = switches;
  const factor = chipPortsPerPort(switches, chipGbps);
  const name = layer === 'switch' ? 'switches' : `${layer} switches`;
  return {
    kind: 'switch',
    name,
    price,
    count,
    ports,
    pricedPorts: factor * ports,
    units: factor * ports,
    gbps: factor * gbps,
  };
}

function linkPurchases({ medium, isCircuit, isLong, rateGbps, count: links }: LinkCount): Purchase[] {
  const each = (kind: Purchase['kind'], name: string, price: PriceName, perLink: number): Purchase => {
    const count = perLink * links;
    return { kind, name, price, count, units: count, gbps: count * rateGbps };
  };
  const optics = isLong
    ? each('transceiver', 'long-reach transceivers', 'longTransceiver', 2)
    : each('transceiver', 'transceivers', 'transceiver', 2);
  return [
    each('cable', CABLE_ITEMS[medium].name, CABLE_ITEMS[medium].price, isCircuit ? 2 : 1),
    ...(isOptical(medium) ? [optics] : []),
    ...(isCircuit ? [each('circuit-port', 'circuit switch ports', 'circuitPort', 2)] : []),
  ];
}

function pricePurchases(group: CostGroup, purchases: readonly Purchase[], changes: PriceChanges): CostItem[] {
  const items = new Map<string, CostItem>();
  for (const { units, gbps, ...purchase } of purchases) {
    const usual: Price = ESTIMATES[purchase.price];
    const price = { ...usual, ...completed(changes[purchase.price]) };
    const item: CostItem = {
      group,
      ...purchase,
      isEstimate: PAIRS.flat().some((name) => price[name] === usual[name] && usual[name] > 0),
      dollars: units * price.dollars + (gbps / 100) * price.dollarsPer100Gbps,
      watts: units * price.watts + (gbps / 100) * price.wattsPer100Gbps,
    };
    const key = `${item.name}/${item.price}`;
    const earlier = items.get(key);
    for (const name of ['count', 'ports', 'pricedPorts', 'dollars', 'watts'] as const)
      if (earlier?.[name] !== undefined) item[name] = earlier[name] + (item[name] ?? 0);
    items.set(key, item);
  }
  return [...items.values()];
}

/** Prices what was counted, by the estimates with `changes` made to them. A `file` among those must have been read. */
export function priceInventory(inventory: Inventory, changes: PriceChanges = {}): CostResult {
  if (changes.file !== undefined) throw new Error('the price file has not been read');
  const { accelerators, nics, scaleOut, scaleUp } = inventory;
  const chipGbps = 1000 * (changes.largestChipTbps ?? LARGEST_CHIP.tbps);
  const purchasesOf = ({ switches, links }: NetworkInventory): Purchase[] => [
    ...switches.map((group) => switchPurchase(group, chipGbps)),
    ...links.flatMap(linkPurchases),
  ];
  const cards: Purchase = { kind: 'nic', name: 'NICs', ...nics, units: nics.count };
  const chips: Purchase = {
    kind: 'accelerator',
    name: 'accelerators',
    ...accelerators,
    units: accelerators.count,
    gbps: 0,
  };
  const network = [
    ...pricePurchases('scale-out', [cards, ...purchasesOf(scaleOut)], changes),
    ...pricePurchases('scale-up', scaleUp ? purchasesOf(scaleUp) : [], changes),
  ];
  const [compute] = pricePurchases('accelerators', [chips], changes);
  const networkDollars = network.reduce((sum, { dollars }) => sum + dollars, 0);
  const networkWatts = network.reduce((sum, { watts }) => sum + watts, 0);
  return {
    items: [...network, compute],
    networkDollars,
    networkWatts,
    acceleratorDollars: compute.dollars,
    acceleratorWatts: compute.watts,
    totalDollars: networkDollars + compute.dollars,
    totalWatts: networkWatts + compute.watts,
  };
}
