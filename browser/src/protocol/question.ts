/** A signed question: what its word really asks, read against the issuer's schema. */

import { at } from "../errors.ts";
import type { Decimal } from "../privacy/decimal.ts";
import { epsilonOf } from "../privacy/mechanisms.ts";
import { describes } from "./faithful.ts";
import { type Bucketing, type QuestionWord, valueBuckets } from "./question_word.ts";
import { type AsOf, completedYears, describeRange, startsAYear } from "./ranges.ts";
import { type Attribute, MISSING, type Schema, spell, unitOf, YEAR } from "./schema.ts";
import type { SignedSpec } from "./specs.ts";

/** `meaning` and `epsilon` come from the word. `text` and `statedEpsilon` are the surveyor's say. */
export interface Question {
  word: QuestionWord;
  attribute: Attribute;
  meaning: string;
  epsilon: Decimal;
  text: string;
  statedEpsilon: Decimal | null;
  /** Whether the surveyor's published description is a true one of this word. */
  isFaithful: boolean;
}

export function readQuestion(
  word: QuestionWord,
  schema: Schema,
  spec: SignedSpec | undefined,
  asOf: AsOf,
): Question {
  const { bucketing } = word;
  const attribute = at(schema.attributes, bucketing.attribute);
  const missing = bucketing.missingBucket ? ", or that it is not stated" : "";
  return {
    word,
    attribute,
    meaning: asked(bucketing, attribute, asOf) + missing,
    epsilon: epsilonOf(word.mechanism),
    text: spec?.text ?? "",
    statedEpsilon: spec?.epsilon ?? null,
    isFaithful: spec !== undefined && describes(spec, word, schema, asOf),
  };
}

function asked(bucketing: Bucketing, attribute: Attribute, asOf: AsOf): string {
  const { lower, step, buckets, isRange, missingBucket } = bucketing;
  const { name } = attribute;
  if (isRange) {
    return `whether ${name} is ${describeRange(attribute, lower, lower + step - 1, asOf)}`;
  }
  const last = lower + buckets * step - 1;
  if (!missingBucket && attribute.type === "number") {
    const size = unitOf(attribute).times(step).toFixed(attribute.decimals);
    return `${name}, from ${spell(attribute, lower)} to ${spell(attribute, last)} in steps of ${size}`;
  }
  const isYearly = attribute.type === "date" && step % YEAR === 0;
  if (!missingBucket && isYearly && asOf && startsAYear(lower, asOf)) {
    const span = `from ${completedYears(last, asOf)} to ${completedYears(lower, asOf)}`;
    return `completed years on ${asOf} since ${name}, ${span} in steps of ${step / YEAR}`;
  }
  return `which of these ${name} is: ${labels(bucketing, attribute, asOf).join("; ")}`;
}

function labels(bucketing: Bucketing, attribute: Attribute, asOf: AsOf): string[] {
  const length = valueBuckets(bucketing);
  const start = (bucket: number) =>
    bucket === 0 ? 0 : bucket === length ? MISSING : bucketing.lower + bucket * bucketing.step;
  return Array.from({ length }, (_, bucket) =>
    describeRange(attribute, start(bucket), start(bucket + 1) - 1, asOf),
  ).map((name, bucket, names) =>
    names.indexOf(name) < bucket ? `${name} (bucket ${bucket})` : name,
  );
}
