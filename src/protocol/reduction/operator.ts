export const OPERATORS = {
  sum: (left: number, right: number): number => left + right,
  max: Math.max,
  min: Math.min,
  and: (left: number, right: number): number => left & right,
  or: (left: number, right: number): number => left | right,
};

export type Operator = keyof typeof OPERATORS;

export type Elements = Float32Array | Float64Array | Int32Array;

export interface Reduction {
  readonly operator: Operator;
  /** Switches fold operands in the order of their ports, not of arrival, so floats round the same way in every run. */
  readonly fixedOrder: boolean;
  /** Every packet that arrives is merged, a duplicate too. */
  readonly plain: boolean;
}

/** Whether merging an operand twice does no harm. */
export function isIdempotent(operator: Operator): boolean {
  return operator !== 'sum';
}

/** Each step rounds to the type of `into`. */
export function mergeInto(operator: Operator, into: Elements, from: Elements): void {
  const merge = OPERATORS[operator];
  for (let index = 0; index < into.length; index++) into[index] = merge(into[index], from[index]);
}
