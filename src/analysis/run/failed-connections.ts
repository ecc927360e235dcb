import { PS_PER_US } from '../../core/units.js';
import type { Measurement } from '../../result/measurement.js';
import type { FailedConnection } from '../../result/result.js';

/** In order of time. A connection is listed once, for the first of its queue pairs. */
export function listFailedConnections({ failures }: Measurement): FailedConnection[] {
  const inOrder = failures.toSorted((left, right) => left.atPs - right.atPs || left.connection - right.connection);
  const failed = new Map<number, FailedConnection>();
  for (const { connection, source, destination, network, atPs } of inOrder) {
    if (failed.has(connection)) continue;
    failed.set(connection, {
      source,
      destination,
      network: network === 0 ? 'scale-out' : 'scale-up',
      atUs: atPs / PS_PER_US,
    });
  }
  return [...failed.values()];
}
