/** The signed part of a survey, which the protocols spell alike. */

import { unpackWord } from "../questions/question_word.ts";
import type { Asked } from "./encoding.ts";
import { rangesIn, type Words } from "./scope.ts";

/** Reads the signed questions and the first eligibility range. */
export function unpackSigned({ eligibility, questions }: Words): Asked {
  return {
    ranges: rangesIn([eligibility]),
    words: questions.filter(Boolean).map(unpackWord),
    reported: [],
  };
}
