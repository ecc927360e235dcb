import type { Summary } from '../core/distribution.js';
import { counted, formatBytes, formatCount, formatRate, formatTimeUs } from '../core/format.js';
import type { NetworkResult } from '../result/result.js';
import type { RunResult } from '../study/run.js';
import { bullets, page, paragraph, table } from './layout.js';

function mediaText({ media = [] }: NetworkResult): string[] {
  const rows = media.map((medium) => [
    `  ${medium.tier}`,
    `${medium.metres} m ${medium.cable}`,
    `${medium.lanes} x ${Number(medium.gigabaud.toPrecision(4))} GBd`,
    `${medium.copperReachMetres.toFixed(2)} m`,
    formatTimeUs(medium.latencyNs / 1000),
    medium.frameLoss.toPrecision(2),
  ]);
  return rows.length === 0
    ? []
    : [table(['  links', 'cable', 'lanes', 'passive copper reaches', 'latency', 'loss of a 4 KiB frame'], rows, 2)];
}

export function networkText(network: NetworkResult): string {
  const { endpoints, tiers, summary, links, oversubscription, rttUs } = network;
  const ratio = `${Number(oversubscription.toPrecision(3))}:1`;
  const title = paragraph(
    `${counted(endpoints, 'endpoint')}, ${summary}, ${counted(links, 'link')}, oversubscription ${ratio}, round trip ${formatTimeUs(rttUs)}`,
  );
  const rows = tiers.map((tier) => [
    `  ${tier.name}`,
    ...[tier.switches, tier.downPorts, tier.upPorts, tier.parallelLinks].map(formatCount),
    formatRate(tier.downGbps),
  ]);
  return [
    title,
    table(['  tier', 'switches', 'ports down', 'ports up', 'parallel links', 'rate down'], rows),
    ...mediaText(network),
  ].join('\n');
}

function summaryRow(label: string, summary: Summary | undefined, format: (value: number) => string): string[][] {
  return summary ? [[label, ...[summary.min, summary.mean, summary.p50, summary.p99, summary.max].map(format)]] : [];
}

function flowsText({ flows, jobs = [] }: RunResult): string {
  const times = (value: number): string => `${value.toFixed(2)}x`;
  const bands = flows.slowdownBySize?.length === 1 ? [] : (flows.slowdownBySize ?? []);
  const rows = [
    ...summaryRow('flow time', flows.fctUs, formatTimeUs),
    ...jobs.flatMap((job) => summaryRow(`  ${job.name}`, job.fctUs, formatTimeUs)),
    ...summaryRow('slowdown', flows.slowdown, times),
    ...bands.flatMap((band) => summaryRow(`  up to ${formatBytes(band.upToBytes)}`, band.slowdown, times)),
  ];
  return rows.length === 0 ? '' : table(['', 'min', 'mean', 'p50', 'p99', 'max'], rows);
}

export function assumptionsText(title: string, { assumptions }: RunResult): string {
  const values = assumptions.map(({ key, value }) => `${key.replace('fabric.', '')}=${value}`);
  return values.length === 0 ? '' : paragraph(`${title}: ${values.join(', ')}`);
}

export function unfinishedText({ unfinished = [], flows }: RunResult): string {
  const more = flows.total - flows.finished - unfinished.length;
  const lines = unfinished.map(
    ({ flow, source, destination, reason }) => `flow ${flow}, host${source} to host${destination}: ${reason}`,
  );
  return bullets('Unfinished', more > 0 ? [...lines, `and ${formatCount(more)} more`] : lines);
}

export function runText(result: RunResult): string {
  const { flows, packets, scenario, jobs = [] } = result;
  const fabric = typeof scenario.fabric === 'string' ? { preset: scenario.fabric } : scenario.fabric;
  const counts = Object.entries(packets).filter(
    ([name, count]) => count > 0 || ['retransmitted', 'dropped'].includes(name),
  );
  const overview = [
    [
      'fabric',
      `${fabric.preset} (congestion ${fabric.congestion}, balancer ${fabric.balancer}), seed ${scenario.seed}`,
    ],
    result.finishUs === undefined
      ? ['stopped', `${formatTimeUs(result.stoppedUs ?? 0)} (${result.status})`]
      : ['finish', formatTimeUs(result.finishUs)],
    ...jobs.map((job) => [`  ${job.name}`, job.finishUs === undefined ? 'unfinished' : formatTimeUs(job.finishUs)]),
    ['ideal', formatTimeUs(result.idealUs)],
    [
      'flows',
      `${formatCount(flows.finished)} of ${formatCount(flows.total)} finished${flows.fairness ? `, fairness ${flows.fairness.toFixed(3)}` : ''}`,
    ],
  ];
  return page([
    networkText(result.network),
    table([], overview, 2),
    flowsText(result),
    paragraph(counts.map(([name, count]) => `${name}\u00a0${formatCount(count)}`).join(', '), 'Packets: ').replaceAll(
      '\u00a0',
      ' ',
    ),
    bullets('Findings', result.findings),
    unfinishedText(result),
    assumptionsText('Assumed', result),
  ]);
}
