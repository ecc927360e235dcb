import { readFileSync, writeFileSync } from 'node:fs';

const FILE = new URL('packets.json', import.meta.url);

/** The figures of a result that are compared. */
export function figuresIn({ status, finishUs, flows, training }) {
  return {
    status,
    finishUs,
    meanFctUs: flows.fctUs?.mean,
    p99FctUs: flows.fctUs?.p99,
    exposedCommS: training?.exposedCommS,
  };
}

/** The packet engine's figures, by case and then by seed. */
export function readStored() {
  return JSON.parse(readFileSync(FILE, 'utf8'));
}

export function store(figures) {
  writeFileSync(FILE, `${JSON.stringify(figures, undefined, 2)}\n`);
}
