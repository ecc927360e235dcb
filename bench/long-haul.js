import { run } from '../dist/index.js';

const FLOWS = Array.from({ length: 8 }, (_, host) => ({ from: host, to: 16 + host, size: '400MB' }));

/** Microseconds of real time for each data packet, between two sites that are near and far. */
export async function longHaulCosts() {
  const rows = [];
  for (const fabric of ['uec', 'roce']) {
    const costAt = async (distance) => {
      const topology = { kind: 'sites', distance, siteLinks: 16 };
      const result = await run({
        cluster: { accelerators: 32 },
        topology,
        fabric,
        workload: { kind: 'flows', flows: FLOWS },
      });
      return (1e6 * result.run.wallS) / (result.packets.new + result.packets.retransmitted);
    };
    // The first run also pays for compiling the engine.
    await costAt('200m');
    rows.push({ fabric, nearUs: await costAt('200m'), farUs: await costAt('1000km') });
  }
  return rows;
}

export function longHaulText(rows) {
  const lineOf = ({ fabric, nearUs, farUs }) =>
    `${fabric}: ${nearUs.toFixed(2)} us a packet over 200 m, ${farUs.toFixed(2)} over 1,000 km`;
  return rows.map(lineOf).join('\n');
}
