/** A survey as it reads beside its issuer's schema, and how it stands. */

import { hexToBytes } from "viem";
import { at } from "../../errors.ts";
import type { Currency } from "../amounts.ts";
import { decodeText } from "../documents.ts";
import type { Encoding } from "../encoding/encoding.ts";
import { type Eligibility, type Opening, openingDayOf } from "../encoding/scope.ts";
import type { Schema } from "../identity/schema.ts";
import { type AsOf, describeRange, isNarrow } from "../questions/ranges.ts";
import { type ReportedQuestion, reportedQuestionsOf } from "../questions/reported_question.ts";
import { type Question, readQuestion } from "../questions/signed_question.ts";
import { type Mixing, mixingOf } from "../relaying/mixing.ts";
import { readWording } from "./wording.ts";

/** A survey's eligibility in words, taken from its ranges and not from its wording. */
interface Restriction {
  ranges: Eligibility[];
  meaning: string;
  isNarrow: boolean;
}

export interface Survey {
  id: number;
  issuer: number;
  /** The protocol of the deployment that it is on. */
  protocol: number;
  opening: Opening;
  openingDay: number;
  title: string;
  description: string | null;
  relayerUrl: string | null;
  /** The seconds for which relayers are asked to hold a response. */
  batchWait: number | null;
  /** How its responses are hidden among others. Null if it has no self-reported questions. */
  mixing: Mixing | null;
  signed: Question[];
  reported: ReportedQuestion[];
  restriction: Restriction | null;
}

interface SurveyState {
  status: "open" | "full" | "closed";
  responses: number;
  maxResponses: number;
  closesAt: number;
  /** The chain's time when this was read. */
  now: number;
}

export interface LiveSurvey extends Survey, SurveyState {
  currency: Currency;
}

/**
 * Reads what a survey asks, from its opening. It throws a RangeError for one that the contract
 * accepted, but that makes no sense.
 */
export function readSurvey(opening: Opening, schema: Schema, encoding: Encoding): Survey {
  const wording = readWording(decodeText(hexToBytes(opening.wording)));
  const asOf = wording?.as_of ?? null;
  const { ranges, words, reported } = encoding.unpack(opening.terms);
  const specs = wording?.questions.filter((spec) => "attribute" in spec) ?? [];
  const mechanisms = words.map((word) => word.mechanism);
  return {
    id: Number(opening.surveyId),
    issuer: Number(opening.terms.issuerId),
    protocol: encoding.protocol,
    opening,
    openingDay: openingDayOf(opening.scope),
    title: wording?.title ?? `Survey ${opening.surveyId}`,
    description: wording?.description ?? null,
    relayerUrl: wording?.relayer_url ?? null,
    batchWait: wording?.batch_wait ?? null,
    mixing: reported.length ? mixingOf(mechanisms, wording?.hide_among) : null,
    signed: words.map((word, slot) => readQuestion(word, schema, specs[slot], asOf)),
    reported: reportedQuestionsOf(wording, reported),
    restriction: ranges.length ? restrictionOf(ranges, schema, asOf) : null,
  };
}

function restrictionOf(ranges: Eligibility[], schema: Schema, asOf: AsOf): Restriction {
  const named = ranges.map((each) => ({
    ...each,
    attribute: at(schema.attributes, each.attribute),
  }));
  const meanings = named.map(
    ({ attribute, lower, upper }) =>
      `${attribute.name} is ${describeRange(attribute, lower, upper, asOf)}`,
  );
  return {
    ranges,
    meaning: meanings.join(", and "),
    isNarrow: named.some(({ attribute, lower, upper }) => isNarrow(attribute, lower, upper)),
  };
}
