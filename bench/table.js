import Table from 'cli-table3';

export function tableOf(head, rows) {
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  table.push(...rows);
  return table.toString();
}

/** A limit as a multiple of T, htsim's time on the smallest permutation; and in seconds, if that was measured. */
export function targetText(mostShare, unitS) {
  return `${mostShare} T${unitS ? ` = ${(mostShare * unitS).toFixed(1)} s` : ''}`;
}
