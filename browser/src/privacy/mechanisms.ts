/**
 * The two mechanisms' exact ε, from their transition matrices.
 *
 * Only the circuit draws the noise. No code in the page works out a noisy answer.
 */

import { at } from "../errors.ts";
import { Decimal } from "./decimal.ts";

export const MAX_BUCKETS = 128;
export const COIN_BITS = 24;
export const COIN_SCALE = 2 ** COIN_BITS;

const UNIFORM_SCALE = 1n << 32n;
const EPSILON_PLACES = 9;
const Upward = Decimal.clone({ precision: 60, rounding: Decimal.ROUND_CEIL });

/**
 * The mechanism that answers `bucket + uniform(width)` with probability threshold / 2^24, and
 * otherwise anything.
 */
export interface Window {
  name: "window";
  buckets: number;
  width: number;
  threshold: number;
}

/** The paper's Algorithm 2. Bit k of the magnitude is 1 with probability thresholds[k] / 2^24. */
interface Laplace {
  name: "laplace";
  thresholds: number[];
}

export type Mechanism = Window | Laplace;

/**
 * Gives a mechanism's ε: the logarithm of the largest ratio in any column, rounded up to nine
 * places.
 */
export function epsilonOf(mechanism: Mechanism): Decimal {
  const columns =
    mechanism.name === "window" ? windowColumns(mechanism) : [laplaceColumn(mechanism)];
  let [above, below] = [1n, 1n];
  for (const column of columns) {
    column.sort((a, b) => Number(a - b));
    const [least, most] = [at(column, 0), at(column, column.length - 1)];
    if (most * below > above * least) [above, below] = [most, least];
  }
  const logarithm = Upward.div(above.toString(), below.toString()).ln();
  return new Decimal(logarithm.toDecimalPlaces(EPSILON_PLACES, Decimal.ROUND_CEIL));
}

/** A numerator and a denominator. */
export type Fraction = readonly [bigint, bigint];

/** The sum of each column's largest chance: how far an answer can narrow a guess at who gave it. */
export function narrowingOf(mechanism: Mechanism): Fraction {
  const largest = (column: bigint[]) =>
    at(
      column.sort((a, b) => Number(b - a)),
      0,
    );
  const total = (weights: bigint[]) => weights.reduce((a, b) => a + b);
  if (mechanism.name === "window") {
    return [total(windowColumns(mechanism).map(largest)), BigInt(COIN_SCALE) * UNIFORM_SCALE];
  }
  // Each row holds the same weights as each column, so they add up to the denominator.
  const column = laplaceColumn(mechanism);
  return [BigInt(column.length) * largest(column), total(column)];
}

function windowColumns({ buckets, width, threshold }: Window): bigint[][] {
  const near = uniformCounts(width).map((count) => BigInt(threshold) * count);
  return uniformCounts(buckets + width - 1).map((count, answer) => {
    const anywhere = BigInt(COIN_SCALE - threshold) * count;
    return Array.from({ length: buckets }, (_, bucket) => anywhere + (near[answer - bucket] ?? 0n));
  });
}

/** Gives the weights of one column. The matrix is circulant, so every column holds the same ones. */
function laplaceColumn({ thresholds }: Laplace): bigint[] {
  const size = 2 ** thresholds.length;
  const magnitudes = Array.from({ length: size }, (_, magnitude) =>
    thresholds.reduce(
      (weight, threshold, k) =>
        weight * BigInt((magnitude >> k) & 1 ? threshold : COIN_SCALE - threshold),
      1n,
    ),
  );
  // Each shift arises from +m and from −(size − m), and gets an equal part of "−0".
  return magnitudes.map(
    (weight, shift) =>
      BigInt(size) * (weight + (magnitudes[size - shift] ?? 0n)) + at(magnitudes, 0),
  );
}

/** How many of the 2^32 draws u make floor(u * choices / 2^32) equal each choice. */
function uniformCounts(choices: number): bigint[] {
  const start = (choice: number) =>
    (BigInt(choice) * UNIFORM_SCALE + BigInt(choices - 1)) / BigInt(choices);
  return Array.from({ length: choices }, (_, choice) => start(choice + 1) - start(choice));
}
