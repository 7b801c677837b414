/** Field elements, addresses, numbers and days, as files spell them. */

import { type Address, getAddress } from "viem";
import * as z from "zod/mini";
import { SCALAR_ORDER } from "../crypto/field.ts";
import { Decimal } from "../privacy/decimal.ts";

export const SECONDS_A_DAY = 86_400;
const HOURS_A_YEAR = 365 * 24;
const LAST_DAY_OF_9999 = 2_932_896;

/**
 * Puts an address in the mixed case of EIP-55. It gives null for a malformed one, or one whose
 * mixed case is wrong.
 */
export function checksummed(text: string): Address | null {
  const digits = /^0x([0-9a-fA-F]{40})$/.exec(text.trim())?.[1];
  if (!digits) return null;
  const proper = getAddress(`0x${digits.toLowerCase()}`);
  const spellings = [proper.slice(2), digits.toLowerCase(), digits.toUpperCase()];
  return spellings.includes(digits) ? proper : null;
}

/** A day counted from 1970, as YYYY-MM-DD. */
export function dateOf(day: number): string {
  const time = Math.min(day, LAST_DAY_OF_9999) * SECONDS_A_DAY * 1000;
  return new Date(time).toISOString().slice(0, 10);
}

/** Whether text such as "12h", "7d" or "5y" is a duration from a second to a thousand years. */
export function isDuration(text: string): boolean {
  const [, count, unit] = /^\s*(\d{1,9}(?:\.\d{1,9})?)\s*([hdy])\s*$/i.exec(text) ?? [];
  const hours = { h: 1, d: 24, y: HOURS_A_YEAR }[unit?.toLowerCase() ?? ""] ?? 0;
  const seconds = new Decimal(count ?? 0).times(hours * 3600).floor();
  return seconds.gt(0) && seconds.lte(1000 * HOURS_A_YEAR * 3600);
}

export const natural = z.int().check(z.gte(0));
export const hash = z.string().check(z.regex(/^0x[0-9a-f]{64}$/));
export const id = z.int().check(z.gte(1));
/** The calendar starts with the year 1, as Python's does. */
export const isoDate = z.iso.date().check(z.refine((day) => !day.startsWith("0000")));

export const address = z.pipe(
  z.pipe(z.string(), z.transform(checksummed)),
  z.custom<Address>((found) => found !== null),
);

export const uint256 = z
  .pipe(
    z.union([z.string().check(z.regex(/^\d{1,78}$/)), natural]),
    z.transform((written) => BigInt(written)),
  )
  .check(z.refine((value) => value < 1n << 256n));

export const fieldElement = uint256.check(z.refine((value) => value < SCALAR_ORDER));

/** A decimal of ordinary size, so that no arithmetic on it can take long. */
export const decimal = z
  .pipe(
    z.union([z.string().check(z.regex(/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?$/i)), z.number()]),
    z.transform((written) => new Decimal(written)),
  )
  .check(z.refine((value) => value.abs().lte(1e15) && (value.isZero() || value.e >= -30)));
