import { counted, formatBytes, formatCount, formatPercent, formatTimeUs } from '../../core/format.js';
import type { TimedCollective } from '../../jobs/collective/job.js';
import { findSlowest } from '../../jobs/collective/measure.js';
import type { CollectiveResult } from '../../jobs/collective/result.js';
import { PROTOCOLS } from '../../protocol/collective/collective.js';
import { hasTwoLevels } from '../../protocol/collective/schedule.js';

function methodFinding({ calls: [{ request, method }] }: TimedCollective, result: CollectiveResult): string {
  const { algorithm, protocol, channels, domains, switchesInside, switchesAcross } = method;
  const places = [switchesInside && 'inside', switchesAcross && 'across'].filter(Boolean).join(' and ');
  const where = algorithm === 'in-network' && hasTwoLevels(domains) ? `, with switches reducing ${places} domains` : '';
  const chooser = request.wishes.algorithm === undefined ? ', by default' : '';
  const { payloadShare } = PROTOCOLS[protocol];
  const flags = payloadShare < 1 ? ` Its flags take ${formatPercent(1 - payloadShare)} of the bytes.` : '';
  const sent =
    result.sentBytes === undefined || result.fallback ? '' : `; its busiest rank sent ${formatBytes(result.sentBytes)}`;
  return `${result.name} ${result.fallback ? 'began' : 'ran'} as ${algorithm}${where}${chooser}, on ${counted(channels, 'channel')}${sent}. The protocol was ${protocol}.${flags}`;
}

const MOST_FINDINGS = 4;

export function collectiveFindings(timed: readonly TimedCollective[], results: readonly CollectiveResult[]): string[] {
  if (results.length === 0) return [];
  const slowest = findSlowest(results);
  const troubles = results.flatMap(({ name, fallback, check }, index) => [
    ...(check?.wrong
      ? [
          `Duplicates spoilt ${formatCount(check.wrong)} of the ${formatCount(check.values)} values of ${name}'s plain sum.`,
        ]
      : []),
    ...(fallback
      ? [
          `${name} gave up its trees at ${formatTimeUs(fallback.atUs)}, for a dead link or switch, and its hosts began again with ${fallback.algorithm}.`,
        ]
      : []),
    ...timed[index].calls[0].shortfalls.map((reason) => `Switches could not serve ${name} in full: ${reason}.`),
  ]);
  return [...troubles.slice(0, MOST_FINDINGS), methodFinding(timed[results.indexOf(slowest)], slowest)];
}
