import { PS_PER_US, psPerByte, throughputGbps } from '../../core/units.js';
import { type EngineRun, linkCounters } from '../../engine/engine.js';
import { SampleWidth, WholeColumn } from '../../engine/packet/shard.js';
import type { RecordedSeries } from '../../result/recording.js';
import { operationLabel } from '../../workload/program.js';

/** Of the watched flows, and of the watched links. */
const MOST_LINES = 8;
/** Payload arrives a packet at a time, so a mean over less would swing far above a link's rate. */
const PACKETS_IN_MEAN = 24;

export function buildSeries({ resolved, outcome, watched }: EngineRun): RecordedSeries | undefined {
  const samples = outcome.series?.samples ?? [];
  if (samples.length < 2) return undefined;
  const column = (index: number): number[] => samples.map(({ values }) => values.at(index) as number);
  const [{ fabric }] = resolved.networks;
  const leastSpanPs = PACKETS_IN_MEAN * fabric.packetBytes * psPerByte(fabric.services[0].transport.lineRateGbps);
  const earlierRows = samples.map(({ timePs }) =>
    samples.findLastIndex((other) => other.timePs <= timePs - leastSpanPs),
  );
  const ratesGbps = (index: number): number[] =>
    column(index).map((bytes, row, all) => {
      const spanPs = samples[row].timePs - (samples[earlierRows[row]]?.timePs ?? 0);
      return Number(throughputGbps(bytes - (all[earlierRows[row]] ?? 0), spanPs).toPrecision(5));
    });
  // A connection that is not open has zeros, and one with no such limit has Infinity.
  const limits = (index: number): (number | null)[] =>
    column(index).map((value) => (value > 0 && value < Infinity ? Number(value.toPrecision(5)) : null));
  return {
    timesUs: samples.map(({ timePs }) => timePs / PS_PER_US),
    deliveredGbps: ratesGbps(WholeColumn.Delivered),
    deepestQueueBytes: column(WholeColumn.DeepestQueue),
    flows: watched.flows.slice(0, MOST_LINES).map((flow, index) => {
      const [name, first] = [operationLabel(resolved.program, flow), index * SampleWidth.Flow];
      return { name, windowBytes: limits(first), rateGbps: limits(first + 1), goodputGbps: ratesGbps(first + 3) };
    }),
    links: watched.ports.slice(0, MOST_LINES).map((port, index) => {
      const first = watched.flows.length * SampleWidth.Flow + index * SampleWidth.Port;
      const name = linkCounters(resolved, outcome).name(port);
      return { name, queueBytes: column(first), throughputGbps: ratesGbps(first + 1) };
    }),
  };
}
