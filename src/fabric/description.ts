import type { Quantity } from '../core/units.js';

/**
 * An amount of buffer: a size (`400kB`), the time that the port needs to drain it (`32us`), a multiple of the
 * network's bandwidth-delay product in whole packets (`0.2bdp`), or `unlimited`.
 */
export type Depth = Quantity;

/** One option on each axis, in the words of a scenario file. `scenario/fabric-schema.ts` explains every key. */
export interface FabricDescription {
  link: 'lossy' | 'pfc';
  delivery: 'unordered' | 'ordered';
  balancer: string;
  entropyValues: number;
  congestion: string;
  initialWindow: Depth;
  framing: {
    payload: Quantity;
    header: Quantity;
    ack: Quantity;
    control: Quantity;
    trimmed: Quantity;
    padLastPacket: boolean;
  };
  switch: {
    forwarding: 'store-and-forward' | 'cut-through';
    buffer: 'per-port' | 'shared';
    queue: Depth;
    overflowVictim: 'arriving' | 'either';
    sharedBuffer: Depth;
    sharedFraction: number;
    controlPriority: boolean;
    controlQueue: Depth;
    trimming: boolean;
  };
  ecn: { enabled: boolean; min: Depth; max: Depth; maxProbability: number; lastHop: boolean | 'auto' };
  pfc: { xoff: Depth; resumeGap: Quantity; headroom: Depth };
  recovery: { ackEvery: Quantity; timeout: Quantity; timeoutDoublings: number; fast: boolean; nackRepeat: Quantity };
  nscc: {
    targetDelay: Quantity;
    quickAdaptGate: number;
    baseRtt: 'longest-path' | 'own-path';
    baseRttFromNacks: boolean;
  };
  credit: {
    quantum: Quantity;
    grant: Quantity;
    rateShare: number;
    scaling: boolean | 'auto';
    scalingIncrease: number;
    scalingDecrease: number;
    scalingGain: number;
  };
  dcqcn: {
    noticeInterval: Quantity;
    gain: number;
    alphaPeriod: Quantity;
    increasePeriod: Quantity;
    increaseBytes: Quantity;
    fastRecoverySteps: number;
    additiveShare: number;
    hyperShare: number;
    leastShare: number;
    clampTarget: boolean;
  };
  nic: { sendDelay: Quantity; receiveDelay: Quantity };
}

export type Setting = string | number | boolean;

export type FabricOverrides = {
  [Key in keyof FabricDescription]?: FabricDescription[Key] extends Setting
    ? FabricDescription[Key]
    : Partial<FabricDescription[Key]>;
};

export function usesReceiverCredit({ congestion }: Pick<FabricDescription, 'congestion'>): boolean {
  return congestion === 'receiver-credit' || congestion === 'both';
}

export function usesNscc({ congestion }: Pick<FabricDescription, 'congestion'>): boolean {
  return congestion === 'nscc' || congestion === 'both';
}
