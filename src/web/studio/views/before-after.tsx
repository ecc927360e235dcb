import type { JSX } from 'preact';
import { formatCount, formatPercent, formatTimeUs } from '../../../core/format.js';
import { rangedText } from '../../../report/model/figures/ranges.js';
import type { HeadlineFigure } from '../engine/messages.js';

function valueText(figure: HeadlineFigure | undefined): string {
  if (figure === undefined) return '-';
  if (figure.value === undefined) return 'did not finish';
  return figure.unit === 'us' ? rangedText(figure.value, figure.range, formatTimeUs) : formatCount(figure.value);
}

function changeText(before: HeadlineFigure, after: HeadlineFigure | undefined): string {
  if (before.value === undefined || after?.value === undefined) return '-';
  const growth = after.value - before.value;
  if (growth === 0) return 'none';
  if (before.unit === 'us' && after.value >= 10 * before.value)
    return `${formatCount(after.value / before.value)} times`;
  const size = Math.abs(growth);
  return (growth > 0 ? '+' : '-') + (before.unit === 'us' ? formatPercent(size / before.value) : formatCount(size));
}

interface Props {
  readonly change: string;
  readonly before: readonly HeadlineFigure[];
  readonly after: readonly HeadlineFigure[];
}

export function BeforeAfter({ change, before, after }: Props): JSX.Element {
  return (
    <table class="before-after">
      <caption>With {change}</caption>
      <thead>
        <tr>
          {['Figure', 'Before', 'After', 'Change'].map((head) => (
            <th key={head} scope="col">
              {head}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {before.map((earlier) => {
          const later = after.find(({ label }) => label === earlier.label);
          return (
            <tr key={earlier.label}>
              <th scope="row">{earlier.label}</th>
              <td>{valueText(earlier)}</td>
              <td>{valueText(later)}</td>
              <td>{changeText(earlier, later)}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
