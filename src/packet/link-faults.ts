import type { LinkFault } from '../topology/faults.js';

/** What the faults on one port add up to, until the next of them starts or ends. */
export interface PortCondition {
  lossRate: number;
  rateShare: number;
  queueShare: number;
  untilPs: number;
}

export function conditionAt(faults: readonly LinkFault[], nowPs: number): PortCondition {
  const condition = { lossRate: 0, rateShare: 1, queueShare: 1, untilPs: Infinity };
  for (const fault of faults) {
    if (nowPs >= fault.endPs) continue;
    if (nowPs < fault.startPs) {
      condition.untilPs = Math.min(condition.untilPs, fault.startPs);
      continue;
    }
    const phasePs = (nowPs - fault.startPs) % fault.periodPs;
    const active = phasePs < fault.activePs;
    const changePs = nowPs - phasePs + (active ? fault.activePs : fault.periodPs);
    condition.untilPs = Math.min(condition.untilPs, fault.endPs, changePs);
    if (!active) continue;
    condition.lossRate = 1 - (1 - condition.lossRate) * (1 - fault.lossRate);
    condition.rateShare *= fault.rateShare;
    if (fault.scalesQueue) condition.queueShare *= fault.rateShare;
  }
  return condition;
}
