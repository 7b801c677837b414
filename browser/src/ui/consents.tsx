/** What a person agrees to before the questions. It says what vdp_chain/wallet/disclosure.py does. */

import type { ComponentChildren } from "preact";
import { Decimal, sum } from "../privacy/decimal.ts";
import { HIDING_WAIT } from "../protocol/batching.ts";
import { reportedEpsilonOf } from "../protocol/reported_question.ts";
import { plainName } from "../protocol/schema.ts";
import { counted, duration, moment } from "../text.ts";
import { type Consent, points, pointsLeft, type Review } from "../wallet/review.ts";
import { Actions, Button, Facts, Screen, Theirs, Warning } from "./parts.tsx";
import { rewardOf } from "./survey_parts.tsx";

interface Props {
  review: Review;
  onAgree: () => void;
  onDecline: () => void;
}

type Reading = Pick<Props, "review">;

export function MainConsent({
  shufflesOver,
  ...props
}: Props & { shufflesOver: number | undefined }) {
  const { review } = props;
  const { survey, issuerName, crowd, warnings } = review;
  const { signed, reported } = survey;
  const { surveyor } = survey.opening;
  const stated = signed
    .filter(({ attribute, word }) => attribute.optional && !word.bucketing.missingBucket)
    .map(({ attribute }) => plainName(attribute.name));
  return (
    <Screen title="Take part?">
      <div class="figure">
        <h2>
          <Theirs text={survey.title} />
        </h2>
        <strong>{rewardOf(survey)}</strong> for{" "}
        {counted(signed.length + reported.length, "question")}
      </div>
      {survey.description && (
        <p class="theirs">
          “<Theirs text={survey.description} />”
        </p>
      )}
      <p>
        Asked by account {surveyor.slice(0, 6)}…{surveyor.slice(-4)}, which may not be your
        organiser (<Theirs text={issuerName} />
        ).
      </p>
      {signed.length > 0 && (
        <>
          <h2 class="group">Answered from your details</h2>
          <Facts
            isStacked
            rows={signed.map(({ sentence }, slot) => [
              sentence,
              <Theirs key={slot} text={review.values[slot] ?? "not stated"} />,
            ])}
          />
        </>
      )}
      <h2 class="group">Your privacy</h2>
      <ul class="points">
        <li>
          Each answer is blurred by chance, so you can deny it.
          {reported.length > 0 && " Nothing shows what you skip."}
        </li>
        <li>
          Related answers add up. They carry no name, but come from one of at most{" "}
          {counted(crowd, "invited person", "invited people")}. Someone who knows much about you, as
          the organiser does, may recognise them.
        </li>
        <li>{timing(shufflesOver, survey.batchWait ?? 0)}</li>
        {stated.length > 0 && (
          <li>
            Taking part shows for certain that your details include{" "}
            <Theirs text={[...new Set(stated)].join(" and ")} />.
          </li>
        )}
      </ul>
      {warnings
        .filter(({ code }) => code !== "narrow-eligibility")
        .map(({ text }) => (
          <Warning key={text}>
            <Theirs text={text} />
          </Warning>
        ))}
      <InFull review={review} />
      <Decision {...props}>I agree</Decision>
    </Screen>
  );
}

function timing(shufflesOver: number | undefined, asked: number): string {
  if (shufflesOver !== undefined && shufflesOver >= HIDING_WAIT) {
    return `Your answers and reward wait up to ${duration(shufflesOver)}, to be shuffled with other people’s. That hides when you answered, unless the organiser runs the delivery service.`;
  }
  const linked =
    "The organiser can also link you to answers sent within minutes of joining. To hide that, answer on another day.";
  return shufflesOver === undefined && asked >= HIDING_WAIT
    ? `${linked} Your answers and reward may wait up to ${duration(asked)}, but this wallet can’t tell that they will.`
    : linked;
}

function InFull({ review: { survey, cost, budgetLeft } }: Reading) {
  const { signed, reported } = survey;
  const rows = signed.map(({ attribute, epsilon }): [string, string] => [
    plainName(attribute.name),
    certainty(epsilon),
  ]);
  if (signed.length > 1) {
    rows.push(["These together", certainty(sum(signed.map(({ epsilon }) => epsilon)))]);
  }
  if (reported.length > 0) {
    const highest = Decimal.max(...reported.map(({ epsilon }) => epsilon));
    rows.push(["Any one of your own answers", certainty(highest)]);
  }
  return (
    <details>
      <summary>
        {signed.length > 0
          ? `Using your details costs ${points(cost)} of your ${pointsLeft(budgetLeft)} privacy points`
          : "How strong the blur is"}
      </summary>
      <p>
        More privacy points mean less blur, and they don’t come back.
        {reported.length > 0 &&
          ` Your own answers come to ${points(reportedEpsilonOf(reported))}, which are counted apart from your total.`}{" "}
        Someone torn 50:50 between two guesses about you could become, at most:
      </p>
      <Facts rows={rows} />
      <p>
        A long set of answers is protected by having no name on it, and not by the blur. Fewer
        people may have joined than were invited. A delivery service hides when you answered only if
        it holds answers back, shuffles them, and isn’t the organiser. This wallet has only its word
        for that, and few may answer at the same time as you. Your internet address, or where your
        reward goes, could also tie them to you. Anyone who can open this wallet, or a backup of it,
        can undo most of the blur.
      </p>
      <p>
        The survey closes on {moment(survey.closesAt)}. It was opened by {survey.opening.surveyor}.
      </p>
    </details>
  );
}

/** The most that even odds can become, rounded up. */
function certainty(epsilon: Decimal): string {
  // ε is itself rounded up, which alone would turn the two coins' 75% into 76%.
  const percent = Math.ceil(100 / (1 + Math.exp(-epsilon.toNumber())) - 1e-6);
  return percent > 99 ? "almost certain" : `${percent}% sure`;
}

export function FurtherConsent({ consent, ...props }: Props & { consent: Consent }) {
  return consent === "eligibility" ? (
    <Screen title="Taking part shows this">
      <Eligibility review={props.review} />
      <Decision {...props}>I agree to show this</Decision>
    </Screen>
  ) : (
    <Screen title="Your answers can be linked">
      <SameAnswer review={props.review} />
      <Decision {...props}>I agree to this</Decision>
    </Screen>
  );
}

function Eligibility({ review: { survey } }: Reading) {
  return (
    <>
      <p>Only some people may answer this survey. So taking part shows, with no blur, that your</p>
      <p class="figure">
        <Theirs text={plainName(survey.restriction?.meaning ?? "")} />
      </p>
      <p>Your wallet can’t tell how many people that is.</p>
      {survey.restriction?.isNarrow && (
        <Warning>Few people may fit this, so taking part could single you out.</Warning>
      )}
    </>
  );
}

function SameAnswer({ review: { survey } }: Reading) {
  const repeated = survey.signed.filter(({ word }) => word.sameAnswer);
  return (
    <>
      <p>You will give the same blurred answer in every survey that asks this in the same way:</p>
      <ul class="points">
        {repeated.map(({ sentence }, place) => (
          <li key={place}>
            <Theirs text={sentence} />
          </li>
        ))}
      </ul>
      <p>
        Being asked again then costs no more points. But the matching answers can show that they
        came from one person.
      </p>
    </>
  );
}

function Decision({ onAgree, onDecline, children }: Props & { children: ComponentChildren }) {
  return (
    <Actions>
      <Button onClick={onAgree}>{children}</Button>
      <Button isQuiet onClick={onDecline}>
        No thanks
      </Button>
    </Actions>
  );
}
