import type { Summary } from '../core/distribution.js';
import { counted, formatBytes, formatCount, formatRate, formatTimePs, formatTimeUs } from '../core/format.js';
import { PS_PER_NS } from '../core/units.js';
import type { Efficiency, NetworkResult, ScaleUpResult } from '../result/result.js';
import type { RunResult } from '../study/run.js';
import { costText } from './cost-text.js';
import { inferenceText } from './inference-text.js';
import { bullets, page, paragraph, table } from './layout.js';
import { reliabilityText } from './reliability-text.js';
import { tracesText } from './trace-text.js';
import { trainingText } from './training-text.js';
import { collectivesText, memoriesText } from './workload-text.js';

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

export function efficiencyText(efficiency: readonly Efficiency[]): string {
  return efficiency.map(({ sizeBytes, share }) => `${(100 * share).toFixed(1)}% at ${sizeBytes} B`).join(', ');
}

export function scaleUpText({
  fabric,
  summary,
  domain,
  rateGBps,
  latencyNs = 0,
  efficiency = [],
}: ScaleUpResult): string {
  const figures = `; ${rateGBps} GB/s and ${formatTimePs(latencyNs * PS_PER_NS)} one way; payload ${efficiencyText(efficiency)}`;
  return `${fabric} in domains of ${formatCount(domain)}, ${summary}${rateGBps === undefined ? '' : figures}`;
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

export function assumptionsText(title: string, { assumptions }: Pick<RunResult, 'assumptions'>): string {
  const values = assumptions.map(({ key, value }) => `${key.replace('fabric.', '').replace('cluster.', '')}=${value}`);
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
  const counts = Object.entries(packets ?? {}).filter(
    ([name, count]) => count > 0 || ['retransmitted', 'dropped'].includes(name),
  );
  const overview = [
    [
      'fabric',
      `${result.network.inUse ? `${fabric.preset} (congestion ${fabric.congestion}, balancer ${fabric.balancer})` : 'no traffic on the scale-out network'}, seed ${scenario.seed}`,
    ],
    result.finishUs === undefined
      ? ['stopped', `${formatTimeUs(result.stoppedUs ?? 0)} (${result.status})`]
      : ['finish', formatTimeUs(result.finishUs)],
    ...jobs.map((job) => [`  ${job.name}`, job.finishUs === undefined ? 'unfinished' : formatTimeUs(job.finishUs)]),
    ['ideal', formatTimeUs(result.idealUs)],
    ['engine', `${result.fidelity.engine}, ${result.fidelity.reason}`],
    [
      'flows',
      `${formatCount(flows.finished)} of ${formatCount(flows.total)} finished${flows.fairness ? `, fairness ${flows.fairness.toFixed(3)}` : ''}`,
    ],
  ];
  return page([
    result.network.inUse ? networkText(result.network) : '',
    result.scaleUp ? paragraph(scaleUpText(result.scaleUp), 'Scale-up: ') : '',
    table(
      [],
      overview.filter(([label]) => label !== 'flows' || flows.total > 0),
      2,
    ),
    ...(result.trainings ?? (result.training ? [result.training] : [])).map(trainingText),
    tracesText(result.traces ?? (result.trace ? [result.trace] : [])),
    ...(result.inferences ?? (result.inference ? [result.inference] : [])).map(inferenceText),
    collectivesText(result.collectives ?? (result.collective ? [result.collective] : [])),
    memoriesText(result.memories ?? (result.memory ? [result.memory] : [])),
    flowsText(result),
    counts.length === 0
      ? ''
      : paragraph(
          counts.map(([name, count]) => `${name}\u00a0${formatCount(count)}`).join(', '),
          'Packets: ',
        ).replaceAll('\u00a0', ' '),
    costText(result),
    reliabilityText(result.reliability),
    bullets('Findings', result.findings),
    unfinishedText(result),
    assumptionsText('Assumed', result),
  ]);
}
