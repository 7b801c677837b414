/** All that the wallet needs to know of how a protocol spells surveys and proofs. */

import type { QuestionWord } from "../questions/question_word.ts";
import type { Slot } from "../questions/slot.ts";
import type { Eligibility, Words } from "./scope.ts";
import type { CircuitInputs, Statement } from "./statement.ts";

/** What a survey's words ask, and of whom. */
export interface Asked {
  /** A holder must lie in them all. */
  ranges: Eligibility[];
  words: QuestionWord[];
  reported: Slot[];
}

/** How one protocol's words are read, and how a statement becomes its circuit's inputs. */
export interface Encoding {
  protocol: number;
  /** Throws a RangeError for words that the contract wouldn't accept. */
  unpack(words: Words): Asked;
  /** A read-only protocol has none, since nothing is proved for it. */
  circuitInputs?(statement: Statement): CircuitInputs;
}
