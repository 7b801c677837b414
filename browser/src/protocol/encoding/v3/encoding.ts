/** Protocol 3's words, and the inputs of circuits/v3/sealed_part.circom. */

import { randomScalar } from "../../../crypto/eddsa.ts";
import { Bits } from "../../../crypto/field.ts";
import { at, expect } from "../../../errors.ts";
import { SEALED_LIMITS } from "../../questions/answer_limits.ts";
import {
  bucketOf,
  checkBucketing,
  checkMechanism,
  type QuestionWord,
} from "../../questions/question_word.ts";
import type { Slot } from "../../questions/slot.ts";
import { COUNTERS_A_PART, MAX_PARTS } from "../../sealing/limits.ts";
import type { Asked, Encoding } from "../encoding.ts";
import type { Words } from "../scope.ts";
import { commonInputs, paddedValues, rangesOf } from "../v2/encoding.ts";
import { checkOrder, SLOT_WORDS, unpackSlots } from "../v2/slots.ts";

export const ENCODING_3: Encoding = {
  protocol: 3,
  unpack,

  circuitInputs(statement) {
    const { opening, credential, values } = statement;
    const { questions, slots, acceptances = [] } = opening.terms;
    const buckets = unpack(opening.terms).words.map(({ bucketing }) => {
      const bucket = bucketOf(bucketing, at(credential.attributes, bucketing.attribute));
      expect(bucket !== null, "each value that the survey asks for");
      return bucket;
    });
    const left = [...buckets, ...values];
    return partsIn(slots).map(({ length }, part) => ({
      ...commonInputs(statement),
      signedWords: part === 0 ? questions : questions.map(() => 0n),
      slots: wordsOf(slots, part),
      part: [BigInt(part)],
      trusteeKeys: acceptances.flatMap(({ key }) => key),
      values: paddedValues(left.splice(0, length)),
    }));
  },

  // Whoever kept r, the ephemeral scalar, could open the part. Were the blinding the same scalar,
  // one trustee could take it off the commitment.
  freshInputs: () => ({ ephemeral: [randomScalar()], blinding: [randomScalar()] }),
};

function unpack(terms: Words): Asked {
  const signed = leading(terms.questions, Boolean, "no signed word after an unused one").map(
    unpackSignedWord,
  );
  const questions = leading(signed, (word) => word.isQuestion, "the questions before any group");
  const parts = partsIn(terms.slots);
  const first = at(parts, 0);
  checkOrder(first.slice(questions.length));
  const words = questions.map(({ packed, bucketing }, place): QuestionWord => {
    const { window, isDependent } = at(first, place);
    // With fewer buckets, only some people could prove, and proving would tell on their value.
    expect(!isDependent && window.buckets === bucketing.buckets, "a slot that fits its question");
    checkMechanism(bucketing, window);
    return { packed, bucketing, mechanism: window, sameAnswer: false };
  });
  const groups = signed.flatMap(({ isGroup, isQuestion, bucketing }) =>
    isGroup ? [{ bucketing, isQuestion }] : [],
  );
  const partSizes = parts.map(({ length }) => length);
  const reported = parts.flat().slice(words.length);
  return { ranges: rangesOf(terms), words, reported, seal: { groups, partSizes } };
}

/** Unpacks a used word. It accepts the same ones as contracts/v3/SignedWord.sol. */
function unpackSignedWord(packed: bigint) {
  const bits = new Bits(packed);
  const [isQuestion, isGroup] = [bits.flag(), bits.flag()];
  const [isRange, missingBucket] = [bits.flag(), bits.flag()];
  const [attribute, buckets] = [bits.take(4), bits.take(8)];
  const [lower, step] = [bits.take(32), bits.take(32)];
  const bucketing = { attribute, buckets, lower, step, isRange, missingBucket };
  checkBucketing(bucketing);
  expect(bits.rest === 0n, "no bits beyond the fields");
  expect(isQuestion || (isGroup && missingBucket), "a question, or a group that takes everyone");
  return { packed, bucketing, isQuestion, isGroup };
}

/** Unpacks the slots of each part that is in use. */
function partsIn(words: readonly bigint[]): Slot[][] {
  const every = Array.from({ length: MAX_PARTS }, (_, part) => unpackSlots(wordsOf(words, part)));
  const parts = leading(every, ({ length }) => length > 0, "no part after an empty one");
  for (const slots of parts) {
    // Otherwise only some answers could be proved, and being able to prove would tell on them.
    const answers = slots.map(({ window }) => window.buckets + window.width - 1);
    const counters = answers.reduce((sum, count) => sum + count - 1, 0);
    expect(Math.max(...answers) <= SEALED_LIMITS.mostAnswers, "at most 64 answers in a slot");
    expect(counters <= COUNTERS_A_PART, `at most ${COUNTERS_A_PART} counters in a part`);
  }
  return parts;
}

function wordsOf(slots: readonly bigint[], part: number): bigint[] {
  return slots.slice(part * SLOT_WORDS, (part + 1) * SLOT_WORDS);
}

/** Gives the items that pass a test, and throws a RangeError unless they come before all others. */
function leading<T>(items: readonly T[], passes: (item: T) => boolean, what: string): T[] {
  const found = items.filter(passes);
  expect(items.slice(0, found.length).every(passes), what);
  return found;
}
