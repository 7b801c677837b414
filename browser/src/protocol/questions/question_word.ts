/** The question word: all that the circuit knows of a question, in one field element. */

import { Bits } from "../../crypto/field.ts";
import { expect } from "../../errors.ts";
import { COIN_BITS, COIN_SCALE, MAX_BUCKETS, type Mechanism } from "../../privacy/mechanisms.ts";
import { MISSING } from "../identity/schema.ts";

/**
 * How an attribute's code becomes a bucket.
 *
 * A range has two buckets: 1 for lower <= code < lower + step, and 0 for the rest. Otherwise the
 * buckets are runs of `step` codes from `lower`, and the outer two take in all that lies beyond.
 * With `missingBucket`, one more bucket follows, for "not stated".
 */
export interface Bucketing {
  attribute: number;
  buckets: number;
  lower: number;
  step: number;
  isRange: boolean;
  missingBucket: boolean;
}

export interface QuestionWord {
  packed: bigint;
  bucketing: Bucketing;
  mechanism: Mechanism;
  sameAnswer: boolean;
}

/** Unpacks a used slot's word. It accepts the same ones as contracts/libraries/Question.sol. */
export function unpackWord(packed: bigint): QuestionWord {
  const bits = new Bits(packed);
  const [isWindow, isLaplace, isRange] = [bits.flag(), bits.flag(), bits.flag()];
  const [missingBucket, sameAnswer] = [bits.flag(), bits.flag()];
  const [attribute, buckets] = [bits.take(4), bits.take(8)];
  const [lower, step] = [bits.take(32), bits.take(32)];
  const bucketing = { attribute, buckets, lower, step, isRange, missingBucket };

  expect(isWindow !== isLaplace, "one mechanism");
  expect(buckets <= MAX_BUCKETS, "at most 128 buckets");
  checkBucketing(bucketing);
  const mechanism = isWindow ? takeWindow(bits, buckets) : takeLaplace(bits, buckets);
  checkMechanism(bucketing, mechanism);
  expect(bits.rest === 0n, "unused parameters to be zero");
  return { packed, bucketing, mechanism, sameAnswer };
}

/** Throws a RangeError for buckets that no contract accepts. */
export function checkBucketing(bucketing: Bucketing): void {
  const { lower, step, isRange } = bucketing;
  expect(valueBuckets(bucketing) >= 2, "at least two buckets of values");
  expect(lower < MISSING && step >= 1, "a real code and a step of 1 or more");
  expect(
    !isRange || (valueBuckets(bucketing) === 2 && lower + step <= MISSING),
    "two buckets and a range of real codes",
  );
}

/** Throws a RangeError if this mechanism would treat "not stated" as a neighbour of some value. */
export function checkMechanism({ missingBucket }: Bucketing, mechanism: Mechanism): void {
  expect(
    !missingBucket || (mechanism.name === "window" && mechanism.width === 1),
    'a window of width 1 with a bucket for "not stated"',
  );
}

/** Gives a code's bucket, or null for a missing value that has none. */
export function bucketOf(bucketing: Bucketing, code: number): number | null {
  const { buckets, lower, step, isRange, missingBucket } = bucketing;
  if (code === MISSING) return missingBucket ? buckets - 1 : null;
  if (isRange) return Number(lower <= code && code < lower + step);
  return Math.min(Math.floor(Math.max(code - lower, 0) / step), valueBuckets(bucketing) - 1);
}

/** Counts the buckets other than the one for "not stated". */
export function valueBuckets({ buckets, missingBucket }: Bucketing): number {
  return buckets - Number(missingBucket);
}

function takeWindow(bits: Bits, buckets: number): Mechanism {
  const [threshold, width] = [bits.take(COIN_BITS), bits.take(COIN_BITS)];
  expect(threshold > 0 && width >= 1 && width <= buckets, "a threshold, and a width that fits");
  return { name: "window", buckets, width, threshold };
}

function takeLaplace(bits: Bits, buckets: number): Mechanism {
  const length = 31 - Math.clz32(buckets);
  expect(2 ** length === buckets, "a power of two");
  const thresholds = Array.from({ length }, () => bits.take(COIN_BITS));
  expect(Math.max(...thresholds) <= COIN_SCALE / 2, "thresholds of at most a half");
  return { name: "laplace", thresholds };
}
