/** Whether the surveyor's description of a signed question is a true one of its word. */

import { at, expect, unlessMalformed } from "../../errors.ts";
import { Decimal, ZERO } from "../../privacy/decimal.ts";
import { MAX_BUCKETS } from "../../privacy/mechanisms.ts";
import { folded } from "../../text.ts";
import {
  type Attribute,
  dateCode,
  lastCode,
  MISSING,
  positionOf,
  type Schema,
  unitOf,
  YEAR,
} from "../identity/schema.ts";
import { decimal, isoDate } from "../values.ts";
import type { AnswerLimits } from "./answer_limits.ts";
import type { Bucketing, QuestionWord } from "./question_word.ts";
import type { AsOf } from "./ranges.ts";
import type { SignedSpec, Written } from "./specs.ts";

export const OLDEST_BY_DEFAULT = new Decimal(127);
const MOST_YEARS = 1000;
const SPELLINGS_OF_NO_AND_YES = [/^(no?|f(alse)?|0)$/, /^(y(es)?|t(rue)?|1)$/];

type Grid = Pick<Bucketing, "buckets" | "lower" | "step" | "isRange">;

/** Whether compiling the surveyor's description would give this word's buckets and kind of noise. */
export function describes(
  spec: SignedSpec,
  word: QuestionWord,
  schema: Schema,
  asOf: AsOf,
  limits: AnswerLimits,
) {
  const { bucketing } = word;
  const attribute = at(schema.attributes, bucketing.attribute);
  const grid = unlessMalformed(() => gridOf(spec, attribute, asOf, limits));
  return (
    folded(spec.attribute) === folded(attribute.name) &&
    grid !== null &&
    grid.buckets + Number(bucketing.missingBucket) === bucketing.buckets &&
    grid.lower === bucketing.lower &&
    grid.step === bucketing.step &&
    grid.isRange === bucketing.isRange &&
    (spec.missing === "bucket") === bucketing.missingBucket &&
    spec.mechanism === word.mechanism.name &&
    (spec.repeat === "same-answer") === word.sameAnswer
  );
}

/** The buckets of values that vdp_chain/protocol/survey/compiler.py makes of this description. */
function gridOf(spec: SignedSpec, attribute: Attribute, asOf: AsOf, limits: AnswerLimits): Grid {
  const hasBounds = (spec.at_least ?? spec.at_most ?? spec.is ?? null) !== null;
  if (!hasBounds && attribute.type === "number") {
    const [least, most] = [spec.min ?? attribute.min, spec.max ?? attribute.max];
    expect(least.gte(attribute.min) && most.lte(attribute.max), "bounds within the schema's");
    const lower = positionOf(attribute, least).toNumber();
    return { ...steps(spec, least, most, unitOf(attribute), limits), lower, isRange: false };
  }
  if (!hasBounds && attribute.type === "date") {
    const [youngest, oldest] = [spec.min ?? ZERO, spec.max ?? OLDEST_BY_DEFAULT];
    expect(youngest.gte(0) && oldest.lte(MOST_YEARS), "completed years");
    const { buckets, step } = steps(spec, youngest, oldest, new Decimal(1), limits);
    const lower = lastDateAtAge(youngest.toNumber() + buckets * step, asOf) + 1;
    return { buckets, step: step * YEAR, lower, isRange: false };
  }

  expect(!(spec.min ?? spec.max ?? spec.step) && spec.mechanism === "window", "no number's keys");
  if (!hasBounds && attribute.type === "choice") {
    return { buckets: attribute.options.length, lower: 0, step: 1, isRange: false };
  }
  const [lower, upper] = hasBounds ? codeRange(spec, attribute, asOf) : [1, 1];
  expect(lower > 0 || upper < lastCode(attribute), "a value outside the bounds");
  return { buckets: 2, lower, step: upper - lower + 1, isRange: true };
}

function steps(
  spec: SignedSpec,
  least: Decimal,
  most: Decimal,
  unit: Decimal,
  limits: AnswerLimits,
) {
  const onGrid = [least, most, spec.step ?? unit].every((value) => value.mod(unit).isZero());
  expect(onGrid && least.lt(most) && spec.missing !== "bucket", "a grid of real values");
  const values = most.minus(least).div(unit).toNumber() + 1;
  const finest = Math.ceil(values / Math.min(MAX_BUCKETS, limits.mostAnswers));
  const step = spec.step?.div(unit).toNumber() ?? Math.ceil(values / limits.usualValues);
  expect(step >= finest && step < values, "at least two buckets, and no more than a slot holds");
  const buckets = Math.ceil(values / step);
  const powerOfTwo = 2 ** (32 - Math.clz32(buckets - 1));
  return { step, buckets: spec.mechanism === "laplace" ? powerOfTwo : buckets };
}

function codeRange(spec: SignedSpec, attribute: Attribute, asOf: AsOf): [number, number] {
  let [lower, upper] = [0, MISSING - 1];
  const bounds = [
    [spec.at_least, true],
    [spec.at_most, false],
    [spec.is, true],
    [spec.is, false],
  ] as const;
  for (const [written, isLeast] of bounds) {
    if (written === null || written === undefined) continue;
    const [code, isLower] = bound(written, isLeast, attribute, asOf);
    if (isLower) lower = Math.max(lower, code);
    else upper = Math.min(upper, code);
  }
  expect(lower <= Math.min(upper, lastCode(attribute)), "a value within the bounds");
  return [lower, upper];
}

/** The code at a bound, and whether it bounds the codes from below. */
function bound(
  written: Written,
  isLeast: boolean,
  attribute: Attribute,
  asOf: AsOf,
): [number, boolean] {
  if (attribute.type === "yes-no" || attribute.type === "choice") {
    return [optionCode(attribute, folded(`${written}`)), isLeast];
  }
  if (attribute.type === "date" && isoDate.safeParse(written).success) {
    return [dateCode(`${written}`), isLeast];
  }
  const number = decimal.safeParse(written).data;
  expect(number, "a number");
  if (attribute.type === "number") {
    const position = positionOf(attribute, number);
    return [(isLeast ? position.ceil() : position.floor()).toNumber(), isLeast];
  }
  expect(number.isInteger() && number.gte(0) && number.lte(MOST_YEARS), "completed years");
  const years = number.toNumber();
  return isLeast ? [lastDateAtAge(years, asOf), false] : [lastDateAtAge(years + 1, asOf) + 1, true];
}

/** Gives the code of the option that a folded spelling names, or throws a RangeError. */
export function optionCode(attribute: Attribute, spelling: string): number {
  const whole = spelling.replace(/\.0$/, "");
  const options = attribute.type === "choice" ? attribute.options.map(folded) : null;
  const code = options
    ? options.indexOf(options.includes(spelling) ? spelling : whole)
    : SPELLINGS_OF_NO_AND_YES.findIndex((pattern) => pattern.test(whole));
  expect(code >= 0, "one of the options");
  return code;
}

/** The code of the latest date from which `years` years are complete on `asOf`. */
export function lastDateAtAge(years: number, asOf: AsOf): number {
  expect(asOf && dateCode(asOf) >= (years + 1) * YEAR, "a day that far into the calendar");
  return dateCode(asOf) - years * YEAR;
}
