import { basename, dirname } from 'node:path';
import { InputError } from '../core/errors.js';
import { run, runInDetail } from '../node/api.js';
import { OutputFolder } from '../node/output-folder.js';
import { runText } from '../report/run-text.js';
import { TABLE_COLUMNS } from '../result/result.js';
import { formatYaml } from '../scenario/yaml.js';
import type { RunResult } from '../study/run.js';
import { engineOptions, loadScenario, openOutput, type ScenarioOptions } from './scenario-options.js';
import { endWith, supervised } from './supervise.js';
import { complain, print, toJson } from './terminal.js';

interface Options extends ScenarioOptions {
  readonly watchFlows?: string[];
  readonly watchLinks?: string[];
  readonly pcap?: string;
  readonly pcapLink?: string;
  readonly pcapFrames?: number;
}

const FILES = [
  'result.json',
  'scenario.yaml',
  'flows.csv',
  'links.csv',
  'slowdown.csv',
  'windows.csv',
  'queues.csv',
] as const;

async function openCapture({
  pcap,
  pcapLink,
  pcapFrames,
  force = false,
}: Options): Promise<OutputFolder<string> | undefined> {
  if (pcap === undefined && (pcapLink ?? pcapFrames) !== undefined)
    throw new InputError('--pcap-link and --pcap-frames need --pcap.');
  if (pcap === '') throw new InputError('--pcap: expected the name of a file; got nothing.');
  const place = pcap === undefined ? undefined : new OutputFolder(dirname(pcap), [basename(pcap)], force);
  await place?.check();
  return place;
}

export async function runCommand(file: string, options: Options): Promise<void> {
  const { pcap, pcapLink, pcapFrames, out } = options;
  const scenario = await loadScenario(file, options);
  const capturePlace = await openCapture(options);
  const folder = capturePlace && out === undefined ? undefined : await openOutput(options, FILES);
  const watch = {
    flows: options.watchFlows,
    links: options.watchLinks,
    capture: capturePlace && { link: pcapLink, frames: pcapFrames },
  };
  const show = (result: RunResult): void => {
    print(options.json ? toJson(result) : runText(result));
    endWith(result.status, result.findings[0]);
  };
  if (folder === undefined && (watch.flows ?? watch.links))
    throw new InputError('--watch-flows and --watch-links need --out, where the series are written.');
  if ((folder ?? capturePlace) === undefined) {
    show(await supervised((hooks) => run(scenario, { ...engineOptions(options), ...hooks })));
    return;
  }
  const { result, tables, capture } = await supervised((hooks) =>
    runInDetail(scenario, { ...engineOptions(options), ...hooks, watch }),
  );
  show(result);
  if (pcap !== undefined && capture !== undefined) {
    await capturePlace?.write({ [basename(pcap)]: { pieces: capture.pcap() } });
    complain(`Wrote ${pcap}: ${capture.summary()}.`);
  }
  if (folder === undefined) return;
  await folder.write({
    'result.json': toJson(result),
    'scenario.yaml': formatYaml(result.scenario),
    'flows.csv': { columns: TABLE_COLUMNS.flows, rows: tables.flows() },
    'links.csv': { columns: TABLE_COLUMNS.links, rows: tables.links() },
    'slowdown.csv': { columns: TABLE_COLUMNS.slowdown, rows: tables.slowdown() },
    'windows.csv': { columns: TABLE_COLUMNS.windows, rows: tables.windows() },
    'queues.csv': { columns: TABLE_COLUMNS.queues, rows: tables.queues() },
  });
  complain(`Wrote ${FILES.join(', ')} to ${folder.path}.`);
}
