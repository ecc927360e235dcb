import { runInDetail } from '../../dist/index.js';

/** All that a run reports, but for its wall time. */
export async function simulate(scenario, options = {}) {
  const { result, tables } = await runInDetail(scenario, options);
  const rows = Object.entries(tables).map(([name, read]) => [name, [...read()]]);
  return { result: { ...result, run: undefined }, ...Object.fromEntries(rows) };
}

export function flowsOf(...flows) {
  return { kind: 'flows', flows: flows.map(([from, to, size, more]) => ({ from, to, size, ...more })) };
}

export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
