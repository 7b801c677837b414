/** Decimal arithmetic, precise enough that sums of ε and an attribute's values are exact. */

import { Decimal as Base } from "decimal.js";

export const Decimal = Base.clone({ precision: 80 });
export type Decimal = Base;

export const ZERO = new Decimal(0);

/** Adds decimals exactly. The sum of none is zero. */
export function sum(values: readonly Decimal[]): Decimal {
  return Decimal.sum(ZERO, ...values);
}
