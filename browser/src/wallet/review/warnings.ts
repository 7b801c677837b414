/** What a person should know before answering. The codes are those of the Python wallet. */

import { sum } from "../../privacy/decimal.ts";
import { ETHER, formatRoughly } from "../../protocol/amounts.ts";
import { epsilonWithFollowUps } from "../../protocol/questions/reported_question.ts";
import { lastSendAt } from "../../protocol/relaying/batching.ts";
import type { LiveSurvey } from "../../protocol/survey/survey.ts";
import { counted, moment } from "../../text.ts";
import { DEFAULTS } from "../records/state.ts";

const CLOSING_SOON_SECONDS = 3600;
const NEARLY_FULL_SHARE = 0.05;
const NEARLY_FULL_PLACES = 3;
/** Answers can make one person e^ε times as likely as another, which is weighed against the crowd. */
const TELLING_ODDS = 100;

export interface Caution {
  code: string;
  text: string;
}

/**
 * Yields each warning that applies. `moveFee` is what moving a reward in ether would cost, if
 * known.
 */
export function* warningsFor(
  survey: LiveSurvey,
  crowd: number,
  moveFee: bigint | null,
): Generator<Caution> {
  for (const { isFaithful, sentence } of survey.signed) {
    if (isFaithful) continue;
    yield {
      code: "misdescribed",
      text: `The survey’s own description of a question is untrue. It really asks: ${sentence}`,
    };
  }
  if (survey.restriction?.isNarrow) {
    yield {
      code: "narrow-eligibility",
      text: "Few people may be allowed to answer, so taking part could single you out.",
    };
  }
  if (!survey.seal) yield* ofPublicAnswers(survey, crowd);
  if (survey.currency.address !== ETHER.address) {
    yield {
      code: "token-reward",
      text: `The reward is in the token at ${survey.currency.address}. Anyone can make a token and give it any name, so it may be worth nothing.`,
    };
  }
  const { reward } = survey.opening.terms;
  if (
    survey.currency.address === ETHER.address &&
    moveFee !== null &&
    0n < reward &&
    reward <= moveFee
  ) {
    yield {
      code: "small-reward",
      text: `Moving the reward out of this wallet costs ${formatRoughly(moveFee, ETHER)} just now, which is more than it is worth. Paying it straight to an address of your own costs nothing.`,
    };
  }
  if (survey.status !== "open") return;
  const { maxResponses } = survey;
  const room = maxResponses - survey.responses;
  if (room <= Math.max(NEARLY_FULL_PLACES, NEARLY_FULL_SHARE * maxResponses)) {
    const places = counted(room, "place");
    const stillPublic = survey.seal ? "" : ", and your answers may still be public";
    yield {
      code: "nearly-full",
      text: `The survey is nearly full, with ${places} left. If it fills first, you aren’t paid${stillPublic}.`,
    };
  }
  const left = lastSendAt(survey) - survey.now;
  if (0 < left && left <= CLOSING_SOON_SECONDS) {
    const last = moment(lastSendAt(survey));
    yield {
      code: "closing-soon",
      text: `The survey closes soon. Send your answers before ${last}.`,
    };
  }
}

function* ofPublicAnswers(survey: LiveSurvey, crowd: number): Generator<Caution> {
  const epsilon = sum(survey.signed.map((question) => question.epsilon));
  // A mix bounds only the average chance of being named. This is about someone with rare values.
  if (crowd > 1 && Math.exp(epsilon.toNumber()) > TELLING_ODDS * crowd) {
    yield {
      code: "telling-answers",
      text: "With so little blur and so few people, the organiser may recognise your answers.",
    };
  }
  for (const { question, epsilon } of epsilonWithFollowUps(survey.reported)) {
    if (epsilon.lte(DEFAULTS.questionLimit)) continue;
    yield {
      code: "telling-follow-ups",
      text: `The questions that follow “${question.spec.text}” also hint at your answer to it, so it is less well hidden than the others.`,
    };
  }
}
