import type { Comparison } from '../analysis/compare/compare.js';
import type { Metric } from '../analysis/compare/metrics.js';
import { toJson } from '../core/json.js';
import { compare } from '../node/api.js';
import { REPORT_FILE, reportHtml } from '../node/report-file.js';
import { comparisonText } from '../report/comparison-text.js';
import { reportOfComparison } from '../report/model/report.js';
import type { Recording } from '../result/recording.js';
import { openOutput } from './output.js';
import { ReportOrigin } from './report-origin.js';
import { engineOptions, readScenarioArgument, type ScenarioOptions } from './scenario-options.js';
import { endWith, supervised } from './supervise.js';
import { complain, print } from './terminal.js';

interface Options extends ScenarioOptions {
  readonly fabrics?: string[];
  readonly seeds?: number;
  readonly metric?: Metric;
}

const FILES = [REPORT_FILE, 'comparison.json', 'runs.csv'] as const;

function runRows({ fabrics }: Comparison): object[] {
  return fabrics.flatMap(({ fabric, runs }) =>
    runs.map(({ scenario, status, finishUs, idealUs, flows, packets, fidelity }) => ({
      fabric,
      seed: scenario.seed,
      status,
      finishUs,
      idealUs,
      meanFctUs: flows.fctUs?.mean,
      p99FctUs: flows.fctUs?.p99,
      fairness: flows.fairness,
      ...packets,
      ...(fidelity.finishRangeUs && {
        finishLowUs: fidelity.finishRangeUs.low,
        finishHighUs: fidelity.finishRangeUs.high,
      }),
    })),
  );
}

export async function compareCommand(file: string, options: Options): Promise<void> {
  const { fabrics = ['uec', 'roce'], seeds, metric } = options;
  const scenario = await readScenarioArgument(file, options);
  const folder = await openOutput(options, FILES);
  const [origin, recordings] = [new ReportOrigin(scenario, options), [] as Recording[]];
  const onRecording = folder && ((recording: Recording): number => recordings.push(recording));
  const comparison = await supervised((hooks) =>
    compare(scenario, fabrics, { ...engineOptions(options), ...origin.hearing(hooks), seeds, metric, onRecording }),
  );
  print(options.json ? toJson(comparison) : comparisonText(comparison));
  endWith(comparison.status, comparison.verdict);
  if (folder === undefined) return;
  const rows = runRows(comparison);
  await folder.write({
    [REPORT_FILE]: await reportHtml(reportOfComparison(comparison, recordings, origin)),
    'comparison.json': toJson(comparison),
    'runs.csv': { columns: Object.keys(rows[0] ?? {}), rows },
  });
  complain(`Wrote ${FILES.join(', ')} to ${folder.path}.`);
}
