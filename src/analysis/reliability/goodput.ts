/** Interruptions come at random, at any time: during work, checkpoints and restarts alike. */
interface Checkpointing {
  readonly interruptionsPerS: number;
  readonly checkpointS: number;
  /** From an interruption until work resumes. */
  readonly recoveryS: number;
  /** Work between two checkpoints. */
  readonly intervalS: number;
}

/** Daly's refinement of Young's square root. Infinity if nothing interrupts. */
export function bestIntervalS(interruptionsPerS: number, checkpointS: number): number {
  const meanS = 1 / interruptionsPerS;
  const ratio = checkpointS / (2 * meanS);
  if (ratio >= 1) return meanS;
  return Math.sqrt(2 * checkpointS * meanS) * (1 + Math.sqrt(ratio) / 3 + ratio / 9) - checkpointS;
}

/** Shares of the time. The rest goes to restarts, and to work and checkpoints that are thrown away. */
export function estimateTimeShares({ interruptionsPerS, checkpointS, recoveryS, intervalS }: Checkpointing): {
  work: number;
  checkpoints: number;
} {
  if (intervalS === Infinity) return { work: 1, checkpoints: 0 };
  const segmentS = intervalS + checkpointS;
  const expectedS =
    interruptionsPerS === 0
      ? segmentS
      : (Math.exp(interruptionsPerS * recoveryS) * Math.expm1(interruptionsPerS * segmentS)) / interruptionsPerS;
  return { work: intervalS / expectedS, checkpoints: checkpointS / expectedS };
}

/** Spells that begin at random, of which `meanCount` hold at a time, and each of which takes `loss` of the job's speed. */
interface Spells {
  readonly meanCount: number;
  readonly loss: number;
}

/** The share of its speed that the job loses to each kind. Ranks wait for the slowest, so only the worst spell counts. */
export function estimateSpeedLosses(spells: readonly Spells[]): number[] {
  const losses = spells.map(() => 0);
  const worstFirst = [...new Set(spells.map(({ loss }) => loss))].sort((left, right) => right - left);
  let chanceOfNoWorse = 1;
  for (const level of worstFirst) {
    const count = spells.reduce((sum, { meanCount, loss }) => sum + (loss === level ? meanCount : 0), 0);
    const chance = -chanceOfNoWorse * Math.expm1(-count);
    for (const [index, { meanCount, loss }] of spells.entries())
      if (loss === level && meanCount > 0) losses[index] = (loss * chance * meanCount) / count;
    chanceOfNoWorse -= chance;
  }
  return losses;
}
