/** All that the wallet needs to know of how a protocol spells surveys and proofs. */

import type { Bucketing, QuestionWord } from "../questions/question_word.ts";
import type { Slot } from "../questions/slot.ts";
import type { Eligibility, Words } from "./scope.ts";
import type { CircuitInputs, Statement } from "./statement.ts";

/** A signed word whose bucket both trustees see. It may be a question's word too. */
export interface GroupWord {
  bucketing: Bucketing;
  isQuestion: boolean;
}

/** What a survey's words ask, and of whom. */
export interface Asked {
  /** A holder must lie in them all. */
  ranges: Eligibility[];
  words: QuestionWord[];
  reported: Slot[];
  /** Only a sealed survey has it. The first part's size includes the signed questions' slots. */
  seal?: { groups: GroupWord[]; partSizes: number[] };
}

/** How one protocol's words are read, and how a statement becomes its circuit's inputs. */
export interface Encoding {
  protocol: number;
  /** Throws a RangeError for words that the contract wouldn't accept. */
  unpack(words: Words): Asked;
  /** Gives the inputs of each part's proof. A read-only protocol has none, and proves nothing. */
  circuitInputs?(statement: Statement): CircuitInputs[];
  /** Draws the further inputs of one proof, if it has any. They must never be stored or reused. */
  freshInputs?(): CircuitInputs;
}
