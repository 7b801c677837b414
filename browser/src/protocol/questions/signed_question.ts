/** A signed question: what its word really asks, read against the issuer's schema. */

import { at } from "../../errors.ts";
import type { Decimal } from "../../privacy/decimal.ts";
import { epsilonOf } from "../../privacy/mechanisms.ts";
import {
  type Attribute,
  MISSING,
  plainName,
  positionOf,
  type Schema,
  spell,
  unitOf,
  YEAR,
} from "../identity/schema.ts";
import type { AnswerLimits } from "./answer_limits.ts";
import { describes, OLDEST_BY_DEFAULT } from "./faithful.ts";
import { type Bucketing, type QuestionWord, valueBuckets } from "./question_word.ts";
import { type AsOf, completedYears, describeRange, startsAYear } from "./ranges.ts";
import type { SignedSpec } from "./specs.ts";

const TRUTHS = new Map([
  ["yes", "true"],
  ["no", "untrue"],
]);

/**
 * A signed question. `meaning` and `epsilon` come from its word, but `text` and `statedEpsilon` are
 * the surveyor's say.
 */
export interface Question {
  word: QuestionWord;
  attribute: Attribute;
  meaning: string;
  /** The meaning, as one would ask it of a person. */
  sentence: string;
  epsilon: Decimal;
  text: string;
  statedEpsilon: Decimal | null;
  /** Whether the surveyor's published description is a true one of this word. */
  isFaithful: boolean;
}

/** Works out what a word really asks, and whether the surveyor's `spec` is true to it. */
export function readQuestion(
  word: QuestionWord,
  schema: Schema,
  spec: SignedSpec | undefined,
  asOf: AsOf,
  limits: AnswerLimits,
): Question {
  const { bucketing } = word;
  const attribute = at(schema.attributes, bucketing.attribute);
  const isFaithful = spec !== undefined && describes(spec, word, schema, asOf, limits);
  const { meaning, sentence } = asked(bucketing, attribute, asOf, isFaithful ? spec.max : null);
  return {
    word,
    attribute,
    meaning: bucketing.missingBucket ? `${meaning}, or that it is not stated` : meaning,
    sentence: bucketing.missingBucket ? `${sentence} “Not stated” is an answer too.` : sentence,
    epsilon: epsilonOf(word.mechanism),
    text: spec?.text ?? "",
    statedEpsilon: spec?.epsilon ?? null,
    isFaithful,
  };
}

/**
 * Puts a bucketing into words. A number's last step may reach past its bound, which that bucket
 * stands for all the same.
 */
function asked(bucketing: Bucketing, attribute: Attribute, asOf: AsOf, max?: Decimal | null) {
  const { lower, step, buckets, isRange, missingBucket } = bucketing;
  const [name, words] = [attribute.name, plainName(attribute.name)];
  // A date is often named by a verb, such as "born", which can't follow "your" alone.
  const plain = attribute.type === "date" && !/date|day\b/i.test(words) ? `“${words}” date` : words;
  if (isRange) {
    const values = describeRange(attribute, lower, lower + step - 1, asOf);
    const truth = attribute.type === "yes-no" && TRUTHS.get(values);
    const sentence = truth ? `Is “${plain}” ${truth} of you?` : `Is your ${plain} ${values}?`;
    return { meaning: `whether ${name} is ${values}`, sentence };
  }
  const last = lower + buckets * step - 1;
  if (!missingBucket && attribute.type === "number") {
    const size = unitOf(attribute).times(step).toFixed(attribute.decimals);
    const bound = positionOf(attribute, max ?? attribute.max).toNumber();
    const span = `from ${spell(attribute, lower)} to ${spell(attribute, endAt(bound, last, step))}`;
    return {
      meaning: `${name}, ${span} in steps of ${size}`,
      sentence: `What is your ${plain}, ${span}${inSteps(size)}?`,
    };
  }
  const isYearly = attribute.type === "date" && step % YEAR === 0;
  if (!missingBucket && isYearly && asOf && startsAYear(lower, asOf)) {
    const bound = (max ?? OLDEST_BY_DEFAULT).toNumber();
    const oldest = endAt(bound, completedYears(lower, asOf), step / YEAR);
    const span = `from ${completedYears(last, asOf)} to ${oldest}`;
    const size = `${step / YEAR}`;
    return {
      meaning: `completed years on ${asOf} since ${name}, ${span} in steps of ${size}`,
      sentence: `How many whole years before ${asOf} was your ${plain}, ${span}${inSteps(size)}?`,
    };
  }
  const options = describeBuckets(bucketing, attribute, asOf);
  return {
    meaning: `which of these ${name} is: ${options.join("; ")}`,
    sentence: `What is your ${plain}: ${alternatives(options)}?`,
  };
}

function endAt(bound: number, last: number, step: number): number {
  return last - step < bound && bound < last ? bound : last;
}

function inSteps(size: string): string {
  return size === "1" ? "" : ` in steps of ${size}`;
}

function alternatives(options: readonly string[]): string {
  const isAmbiguous = options.some((option) => /,| or /.test(option));
  const [comma, or] = isAmbiguous ? ["; ", "; or "] : [", ", " or "];
  return [options.slice(0, -1).join(comma), ...options.slice(-1)].filter(Boolean).join(or);
}

/** Describes the values in each bucket of a word that isn't a range, but for "not stated". */
export function describeBuckets(bucketing: Bucketing, attribute: Attribute, asOf: AsOf): string[] {
  const length = valueBuckets(bucketing);
  const start = (bucket: number) =>
    bucket === 0 ? 0 : bucket === length ? MISSING : bucketing.lower + bucket * bucketing.step;
  return Array.from({ length }, (_, bucket) =>
    describeRange(attribute, start(bucket), start(bucket + 1) - 1, asOf),
  ).map((name, bucket, names) =>
    names.indexOf(name) < bucket ? `${name} (bucket ${bucket})` : name,
  );
}
