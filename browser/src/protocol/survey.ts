/** A survey as it reads beside its issuer's schema, and how it stands. */

import { hexToBytes } from "viem";
import { at } from "../errors.ts";
import type { Currency } from "./amounts.ts";
import { decodeText } from "./documents.ts";
import { type Question, readQuestion } from "./question.ts";
import { unpackWord } from "./question_word.ts";
import { type AsOf, describeRange, isNarrow } from "./ranges.ts";
import type { Schema } from "./schema.ts";
import { type Eligibility, eligibilityOf, type Opening, openingDayOf } from "./scope.ts";
import { readWording } from "./wording.ts";

/** A survey's eligibility in words, taken from its scope and not from its wording. */
export interface Restriction extends Eligibility {
  meaning: string;
  isNarrow: boolean;
}

export interface Survey {
  id: number;
  issuer: number;
  opening: Opening;
  openingDay: number;
  title: string;
  relayerUrl: string | null;
  questions: Question[];
  restriction: Restriction | null;
}

export interface SurveyState {
  status: "open" | "full" | "closed";
  responses: number;
  closesAt: number;
  /** The chain's time when this was read. */
  now: number;
}

export interface LiveSurvey extends Survey, SurveyState {
  currency: Currency;
}

/** Throws a RangeError for one that the contract accepted, but that makes no sense. */
export function readSurvey(opening: Opening, schema: Schema): Survey {
  const wording = readWording(decodeText(hexToBytes(opening.wording)));
  const asOf = wording?.as_of ?? null;
  const eligibility = eligibilityOf(opening.scope);
  return {
    id: Number(opening.surveyId),
    issuer: Number(opening.terms.issuerId),
    opening,
    openingDay: openingDayOf(opening.scope),
    title: wording?.title ?? `Survey ${opening.surveyId}`,
    relayerUrl: wording?.relayer_url ?? null,
    questions: opening.terms.questions.flatMap((word, slot) =>
      word ? [readQuestion(unpackWord(word), schema, wording?.questions[slot], asOf)] : [],
    ),
    restriction: eligibility && restrictionOf(eligibility, schema, asOf),
  };
}

function restrictionOf(bounds: Eligibility, schema: Schema, asOf: AsOf): Restriction {
  const attribute = at(schema.attributes, bounds.attribute);
  return {
    ...bounds,
    meaning: `${attribute.name} is ${describeRange(attribute, bounds.lower, bounds.upper, asOf)}`,
    isNarrow: isNarrow(attribute, bounds.lower, bounds.upper),
  };
}
