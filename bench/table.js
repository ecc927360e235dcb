import Table from 'cli-table3';

export function tableOf(head, rows) {
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  table.push(...rows);
  return table.toString();
}

/** A limit as a multiple of T; and in seconds, if htsim was run. */
export function targetText(mostShare, peerS) {
  return `${mostShare} T${peerS ? ` = ${(mostShare * peerS).toFixed(1)} s` : ''}`;
}
