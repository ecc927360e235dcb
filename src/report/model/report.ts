import type { Recording } from '../../result/recording.js';
import type { Comparison } from '../../study/compare.js';
import type { RunResult } from '../../study/run.js';

/** All that a report's page shows, as plain data of bounded size. */
export interface Report {
  title: string;
  answer: string;
}

export function reportOfRun(result: RunResult, _recording?: Recording): Report {
  return { title: result.status, answer: result.findings[0] };
}

/** `recordings` has that of each fabric's first seed. */
export function reportOfComparison(comparison: Comparison, _recordings: readonly Recording[] = []): Report {
  return { title: comparison.status, answer: comparison.verdict };
}
