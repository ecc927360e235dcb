import { toJson } from '../core/json.js';
import { ACCELERATOR_ESTIMATES, ESTIMATES, LARGEST_CHIP } from '../fabric/prices.js';
import { print } from './terminal.js';

const HEADING = `# Every entry is an estimate. Save this, edit it, and give it to a scenario as prices: { file: NAME }.
# A unit costs dollars, plus dollarsPer100Gbps for each 100 Gb/s of its rate; watts likewise.
# Switches are priced by the port, and an accelerator with its share of the server. Entries may be left out.
`;

/** The text is itself a price file. */
export function listPrices(json: boolean): void {
  const entries = Object.entries(ESTIMATES).map(([name, { reason, ...price }]) => ({
    name,
    price: name in ACCELERATOR_ESTIMATES ? { dollars: price.dollars, watts: price.watts } : price,
    basis: 'estimate',
    reason,
  }));
  const chip = { name: 'largestChipTbps', value: LARGEST_CHIP.tbps, basis: 'estimate', reason: LARGEST_CHIP.reason };
  const lines = entries.map(({ name, price, reason }) => {
    const figures = Object.entries(price).map(([key, value]) => `${key}: ${value}`);
    return `# Estimate: ${reason}.\n${name}: { ${figures.join(', ')} }\n`;
  });
  print(
    json
      ? toJson({ entries, limits: [chip] })
      : `${HEADING}\n${lines.join('')}# Estimate: ${chip.reason}.\n${chip.name}: ${chip.value}\n`,
  );
}
