import type { Quantity } from '../core/units.js';

/** How a scale-up fabric joins the accelerators of a domain, in the words of a scenario file. */
export interface Wiring {
  domain: number;
  largestDomain: number;
  shape: 'switched' | 'full-mesh' | 'grid';
  links: number;
  rate: Quantity;
  switches: number;
  switchPorts: number;
  columns: number;
  bridgeLatency: Quantity;
  phyLatency: Quantity;
  switchLatency: Quantity;
  length: Quantity;
  fec: 'rs544' | 'rs528' | 'rs272' | 'pcie6' | 'none';
  bitErrorRate: number;
}

/** Whether a domain of this shape reads the key. */
export function isWiredIn({ shape }: Wiring, key: string): boolean {
  if (key === 'columns') return shape === 'grid';
  return shape === 'switched' || !key.startsWith('switch');
}
