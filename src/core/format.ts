// Numbers for people to read. Files and JSON carry the full values.

export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** The count with its noun: `1 flow`, `2 flows`. */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${formatCount(count)} ${count === 1 ? singular : plural}`;
}

function scaled(value: number, units: readonly string[]): string {
  let step = 0;
  while (step < units.length - 1 && Math.abs(value) >= 999.95 * 1000 ** step) step++;
  return `${Number((value / 1000 ** step).toPrecision(4))} ${units[step]}`;
}

export function formatTimePs(timePs: number): string {
  return timePs === 0 ? '0 us' : scaled(timePs, ['ps', 'ns', 'us', 'ms', 's']);
}

export function formatTimeUs(timeUs: number): string {
  return formatTimePs(timeUs * 1e6);
}

export function formatTimeS(timeS: number): string {
  return formatTimePs(timeS * 1e12);
}

export function formatBytes(bytes: number): string {
  return scaled(bytes, ['B', 'kB', 'MB', 'GB', 'TB']);
}

export function formatRate(rateGbps: number): string {
  return scaled(rateGbps * 1e3, ['Mb/s', 'Gb/s', 'Tb/s']);
}

/** Three figures, which is more than estimates deserve. */
function roughly(value: number, units: readonly string[]): string {
  const rounded = Number(value.toPrecision(3));
  const step = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(rounded) / 3)));
  return `${Number((rounded / 1000 ** step).toPrecision(3))}${units[step]}`;
}

export function formatDollars(dollars: number): string {
  return `$${roughly(dollars, ['', 'k', 'M', 'B'])}`;
}

export function formatWatts(watts: number): string {
  return roughly(watts, [' W', ' kW', ' MW', ' GW']);
}

export function formatPercent(share: number): string {
  const percent = share * 100;
  return `${Math.abs(percent) >= 10 ? Math.round(percent) : Number(percent.toPrecision(2))}%`;
}

/** Users' text must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n]/gu, '?');
}

const MOST_RANGES = 6;

/** The runs of consecutive numbers, in the order given: `0-3`, `7`. */
export function listRuns(numbers: readonly number[]): string[] {
  const starts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const ends = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return starts.map((start, index) => (start === ends[index] ? `${start}` : `${start}-${ends[index]}`));
}

/** Such as `ranks 0-3,7`. */
export function formatRanks(ranks: readonly number[]): string {
  const runs = listRuns(ranks.toSorted((left, right) => left - right));
  return `${ranks.length === 1 ? 'rank' : 'ranks'} ${runs.slice(0, MOST_RANGES).join(',')}${runs.length > MOST_RANGES ? ' and more' : ''}`;
}

const MOST_QUOTED = 60;

export function shortened(text: string): string {
  return text.length > MOST_QUOTED ? `${text.slice(0, MOST_QUOTED)}...` : text;
}
