import { InvalidArgumentError } from 'commander';

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(value);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function commaList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((part) => part.trim())];
}
