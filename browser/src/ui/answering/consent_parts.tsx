/** What the consent screen says of public and sealed surveys alike. */

import type { Decimal } from "../../privacy/decimal.ts";
import { plainName } from "../../protocol/identity/schema.ts";
import { lastSendAt } from "../../protocol/relaying/batching.ts";
import { isMixed } from "../../protocol/relaying/mixing.ts";
import type { LiveSurvey } from "../../protocol/survey/survey.ts";
import { duration, moment } from "../../text.ts";
import type { Review } from "../../wallet/review/review.ts";
import { Theirs } from "../parts.tsx";

/** The items of a list that say when the reward comes, and what merely taking part shows. */
export function TakingPart({ review }: { review: Review }) {
  const stated = review.survey.signed
    .filter(({ attribute, word }) => attribute.optional && !word.bucketing.missingBucket)
    .map(({ attribute }) => plainName(attribute.name));
  return (
    <>
      <li>{paymentTime(review)}</li>
      {stated.length > 0 && (
        <li>
          Taking part shows for certain that your details include{" "}
          <Theirs text={[...new Set(stated)].join(" and ")} />.
        </li>
      )}
    </>
  );
}

function paymentTime({ survey }: Review): string {
  if (isMixed(survey)) {
    return `You are paid when your mix is sent: by ${moment(lastSendAt(survey))}, unless the survey’s end is moved.`;
  }
  return survey.batchWait
    ? `Your reward may take up to ${duration(survey.batchWait)}.`
    : "You are paid once your answers are delivered, which usually takes minutes.";
}

/** Says when a survey closes, and who opened it. */
export function Closing({ survey }: { survey: LiveSurvey }) {
  return (
    <p>
      The survey closes on {moment(survey.closesAt)}. It was opened by {survey.opening.surveyor}.
    </p>
  );
}

/** Writes the most that even odds can become, rounded up. */
export function certainty(epsilon: Decimal): string {
  // ε is itself rounded up, which alone would turn the two coins' 75% into 76%.
  const percent = Math.ceil(100 / (1 + Math.exp(-epsilon.toNumber())) - 1e-6);
  return percent > 99 ? "almost certain" : `${percent}% sure`;
}
