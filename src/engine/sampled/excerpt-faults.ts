import type { LinkFault } from '../../topology/faults.js';

/**
 * The faults as an excerpt meets them, which begins at `fromPs` of the run and is `scale` of its size. One that has begun
 * keeps its age, so routes avoid it when they would. An outage keeps its length and period, as timeouts and repairs do.
 */
export function shiftFaults(faults: readonly LinkFault[], fromPs: number, toPs: number, scale: number): LinkFault[] {
  const shiftedPs = (timePs: number): number => Math.ceil((timePs > fromPs ? scale : 1) * (timePs - fromPs));
  return faults
    .filter(({ startPs, endPs }) => startPs < toPs && endPs > fromPs)
    .map((fault) => {
      const startPs = fault.known && fault.periodPs === Infinity ? 0 : shiftedPs(fault.startPs);
      const keepsLength = (fault.lossRate === 1 || fault.pauses) && fault.periodPs === Infinity;
      const leftPs = fault.endPs - Math.max(fromPs, fault.startPs);
      return { ...fault, startPs, endPs: keepsLength ? Math.max(0, startPs) + leftPs : shiftedPs(fault.endPs) };
    });
}
