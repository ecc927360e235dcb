import { ahead } from '../header.js';

/** What a switch's slot knows: its round, and the operand of each child that it has heard from, in order of arrival. */
export interface Slot<Operand> {
  round: number;
  readonly heard: Map<number, Operand>;
}

/**
 * The join of a semilattice, left in `into`: a later round wins, and within a round what was heard is united. A child
 * has one operand a round, so no repetition or order of joins changes the outcome. True if `into` has changed.
 */
export function join<Operand>(into: Slot<Operand>, from: Slot<Operand>): boolean {
  const lead = ahead(from.round, into.round);
  if (lead < 0) return false;
  if (lead > 0) into.heard.clear();
  into.round = from.round;
  const before = into.heard.size;
  for (const [child, operand] of from.heard) into.heard.set(child, operand);
  return lead > 0 || into.heard.size > before;
}

export function listOperands<Operand>({ heard }: Slot<Operand>, fixedOrder: boolean): Operand[] {
  const entries = [...heard];
  if (fixedOrder) entries.sort(([left], [right]) => left - right);
  return entries.map(([, operand]) => operand);
}
