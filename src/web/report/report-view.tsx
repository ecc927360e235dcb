import type { JSX } from 'preact';
import type { Report } from '../../report/model/report.js';

export function ReportView({ report }: { report: Report }): JSX.Element {
  return <article class="report">{report.answer}</article>;
}
