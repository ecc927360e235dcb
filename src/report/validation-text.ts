import { counted, formatTimeUs } from '../core/format.js';
import type { Agreement, CaseAgreement } from '../study/validation/htsim-cases.js';
import type { Validation } from '../study/validation/validate.js';
import { hardwareText, trainingRunsText } from './hardware-text.js';
import { bullets, page, table } from './layout.js';
import { formatFinePercent } from './model/figures/numbers.js';

function difference(agreement: Agreement | undefined): string {
  if (agreement === undefined) return '-';
  const { ours, peer, within } = agreement;
  const text =
    peer < 1000 && !agreement.quantity.endsWith('Us')
      ? `${ours.toFixed(0)}/${peer.toFixed(0)}`
      : `${ours >= peer ? '+' : ''}${formatFinePercent(ours / peer - 1)}`;
  return within ? text : `${text} !`;
}

function rowOf({ id, within, quantities }: CaseAgreement): string[] {
  const find = (name: string): Agreement | undefined => quantities.find(({ quantity }) => quantity === name);
  const mean = find('fctMeanUs');
  const differences = ['fctMeanUs', 'fctP99Us', 'lastFinishUs', 'retransmits', 'acks'].map((name) =>
    difference(find(name)),
  );
  return [
    id,
    ...(mean ? [mean.peer, mean.ours].map(formatTimeUs) : ['-', '-']),
    ...differences,
    within ? 'ok' : 'OUTSIDE',
  ];
}

export function validationText(validation: Validation): string {
  const { htsim, checks, interrupted, hardware, collectives, trainingScores } = validation;
  const misses = htsim.flatMap(({ id, quantities }) =>
    quantities
      .filter(({ within }) => !within)
      .map(
        ({ quantity, ours, peer, allowed }) =>
          `${id}: ${quantity} is ${ours.toFixed(1)}; htsim has ${peer} ± ${allowed.toFixed(1)}`,
      ),
  );
  const cases = [
    table(['case', 'htsim mean', 'our mean', 'mean', 'p99', 'finish', 'resent', 'ACKs', ''], htsim.map(rowOf)),
    'Flow times, as means over the same number of seeds. Small counts are shown as ours/htsim.',
  ];
  const checkRows = checks.map(({ id, expected, measured, within }) => [
    id,
    within ? 'ok' : 'OUTSIDE',
    measured,
    expected,
  ]);
  const rows = [...htsim, ...checks];
  return page([
    ...(hardware ? hardwareText(hardware, collectives.length) : []),
    ...(trainingScores ? trainingRunsText({ ...validation, trainingScores }) : []),
    ...(htsim.length > 0 ? cases : []),
    bullets('Outside the tolerance', misses),
    checks.length > 0 ? table(['check', '', 'measured', 'expected'], checkRows, 4) : '',
    interrupted.length > 0 ? `Interrupted, with ${counted(interrupted.length, 'row')} not run.` : '',
    rows.length === 0
      ? ''
      : `${rows.filter(({ within }) => within).length} of ${counted(rows.length, 'row')} within bounds.`,
  ]);
}
