export type CostGroup = 'scale-out' | 'scale-up' | 'accelerators';

export interface CostItem {
  group: CostGroup;
  kind: 'switch' | 'circuit-port' | 'nic' | 'cable' | 'transceiver' | 'accelerator';
  /** Such as `leaf switches`. */
  name: string;
  count: number;
  /** Of switches, all together: those that are cabled, and those that are paid for, with any inside a chassis. */
  ports?: number;
  pricedPorts?: number;
  /** Its entry in the price list. */
  price: string;
  /** False only if the scenario changes every figure of that entry that is not zero. */
  isEstimate: boolean;
  dollars: number;
  watts: number;
}

export interface CostResult {
  items: CostItem[];
  networkDollars: number;
  networkWatts: number;
  acceleratorDollars: number;
  acceleratorWatts: number;
  totalDollars: number;
  totalWatts: number;
}
