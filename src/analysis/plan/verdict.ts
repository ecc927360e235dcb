import { counted } from '../../core/format.js';
import { type Doubt, tieText } from '../winner.js';
import { designText } from './networks.js';
import type { PlannedCandidate } from './ranking.js';
import type { Sensitivity } from './sensitivity.js';

/** A candidate that the best value does not beat. */
export interface Tie {
  readonly rival: PlannedCandidate;
  readonly doubts: readonly Doubt[];
}

const MOST_NAMED = 3;

function listed(items: readonly string[]): string {
  return items.slice(0, MOST_NAMED).join('; ') + (items.length > MOST_NAMED ? '; and more' : '');
}

function formatCandidate(candidate: PlannedCandidate): string {
  return `candidate ${candidate.number} (${designText(candidate)})`;
}

function tiesText(finalists: readonly PlannedCandidate[], ties: readonly Tie[]): string {
  const doubts = ties.flatMap(({ rival, doubts: own }) => (finalists.includes(rival) ? own : []));
  const screened = ties.filter(({ rival }) => !finalists.includes(rival)).length;
  return [
    `There is no clear best value. Of the finalists, a step costs least on ${formatCandidate(finalists[0])}, counting the accelerators, but it is a tie with ${listed(ties.map(({ rival }) => formatCandidate(rival)))}.`,
    tieText(doubts),
    doubts.includes('noise') ? 'To run more seeds, sweep the scenarios that --out writes.' : '',
    screened > 0
      ? `${counted(screened, 'candidate in the tie was', 'candidates in the tie were')} only screened with flows: a plan with fewer choices would make room among the finalists.`
      : '',
  ]
    .filter(Boolean)
    .join(' ');
}

function changesText(sensitivities: readonly Sensitivity[], isWinner: boolean): string {
  const tried = `${counted(sensitivities.length, 'change')} to assumed values`;
  const upsets = sensitivities.flatMap(({ change, order, keepsBest }) =>
    keepsBest ? [] : `${change} (${order[0]} leads)`,
  );
  if (upsets.length > 0)
    return ` ${isWinner ? 'It' : 'The first'} is beaten under ${upsets.length} of ${tried}: ${listed(upsets)}.`;
  if (!isWinner || sensitivities.length === 0) return '';
  const ties = sensitivities.flatMap(({ change, keepsLead }) => (keepsLead ? [] : change));
  if (ties.length > 0) return ` Its lead becomes a tie under ${ties.length} of ${tried}: ${listed(ties)}.`;
  const swaps = sensitivities.filter(({ keepsOrder }) => !keepsOrder).length;
  return ` It stays best under all ${tried}${swaps > 0 ? `, though under ${swaps} the runners-up swap` : ''}.`;
}

/** Which candidate is the best value, and whether it stays so when assumed values change. */
export function describeVerdict(
  finalists: readonly PlannedCandidate[],
  ties: readonly Tie[],
  sensitivities: readonly Sensitivity[],
): string {
  const lead =
    ties.length > 0
      ? tiesText(finalists, ties)
      : `The best value is ${formatCandidate(finalists[0])}: a step costs least there, counting the accelerators.`;
  return lead + changesText(sensitivities, ties.length === 0);
}

export function interruptedVerdict(simulated: number, best: PlannedCandidate | undefined): string {
  return best === undefined
    ? 'Interrupted before any candidate was simulated.'
    : `Interrupted, so there is no verdict. Of the ${counted(simulated, 'candidate')} simulated so far, a step seems to cost least on ${formatCandidate(best)}.`;
}
