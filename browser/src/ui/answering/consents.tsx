/** What a person agrees to before the questions. It says what vdp_chain/wallet/review/disclosure.py does. */

import type { ComponentChildren } from "preact";
import { Decimal, sum } from "../../privacy/decimal.ts";
import { plainName } from "../../protocol/identity/schema.ts";
import {
  epsilonWithFollowUps,
  reportedEpsilonOf,
} from "../../protocol/questions/reported_question.ts";
import { isMixed, leastMix } from "../../protocol/relaying/mixing.ts";
import { counted } from "../../text.ts";
import { namingChance, roomIn } from "../../wallet/review/hiding.ts";
import { type Consent, points, pointsLeft, type Review } from "../../wallet/review/review.ts";
import type { TrusteeCheck } from "../../wallet/review/trustees.ts";
import { Actions, Button, Facts, Screen, Theirs, Warning } from "../parts.tsx";
import { Closing, certainty, TakingPart } from "./consent_parts.tsx";
import { SealedInFull, SealedPrivacy } from "./sealed_privacy.tsx";
import { rewardOf } from "./survey_parts.tsx";

interface Props {
  review: Review;
  onAgree: () => void;
  onDecline: () => void;
}

type Reading = Pick<Props, "review">;

/** Asks whether to take part, and says what that pays and reveals. */
export function MainConsent(props: Props & { trustees: readonly TrusteeCheck[] }) {
  const { review } = props;
  const { survey, issuerName, warnings } = review;
  const { signed, reported, seal } = survey;
  const { surveyor } = survey.opening;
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
      {seal ? (
        <SealedPrivacy review={review} seal={seal} trustees={props.trustees} />
      ) : (
        <PublicPrivacy review={review} />
      )}
      {warnings
        .filter(({ code }) => code !== "narrow-eligibility")
        .map(({ text }) => (
          <Warning key={text}>
            <Theirs text={text} />
          </Warning>
        ))}
      {seal ? <SealedInFull review={review} /> : <InFull review={review} />}
      <Decision {...props}>I agree</Decision>
    </Screen>
  );
}

function PublicPrivacy({ review }: Reading) {
  const { reported } = review.survey;
  return (
    <>
      <h2 class="group">Your privacy</h2>
      <ul class="points">
        <li>Each answer is blurred by chance{reported.length > 0 && ", and so is a skip"}.</li>
        <li>
          Related answers add up. They carry no name, but come from one of at most{" "}
          {counted(review.crowd, "invited person", "invited people")}. Someone who knows much about
          you may recognise them.
        </li>
        <li>{whoCouldTell(review)}</li>
        <TakingPart review={review} />
      </ul>
    </>
  );
}

/** What the organiser, who knows everyone's details and when they joined, could work out. */
function whoCouldTell({ survey, crowd, isDemo }: Review): string {
  const { mixing } = survey;
  if (!mixing) {
    return "The organiser already has these details. It may be able to tell that you took part, and where your reward went.";
  }
  if (!isMixed(survey)) {
    const linked = "the organiser could pick them out by when you answer";
    return isDemo
      ? `This is a demo, so your answers aren’t mixed with other people’s, and you are paid at once. A real wallet would refuse, because ${linked}.`
      : `Your answers aren’t mixed with other people’s, so ${linked}.`;
  }
  const [most, least] = [Math.min(crowd, roomIn(survey)), leastMix(mixing)];
  const mixed =
    most < least
      ? `Only ${counted(most, "person", "people")} can still take part. Even mixed with them all, the organiser could pick out your answers ${namingChance(mixing, most)}.`
      : `Your answers wait for a mix of at least ${counted(least, "person", "people")}. The organiser could then pick them out ${namingChance(mixing, least)}.`;
  const rare = survey.signed.length > 0 ? " It is more often if your details are rare." : "";
  return `${mixed}${rare} Too few may answer to hide you, and yours are sent even then.`;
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
    const each = [...reported, ...epsilonWithFollowUps(reported)];
    const highest = Decimal.max(...each.map(({ epsilon }) => epsilon));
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
        people may have joined than were invited.{" "}
        {isMixed(survey) &&
          "This wallet has only the delivery service’s word that it mixes answers, and isn’t the organiser. "}
        Your internet address, or where your reward goes, could also tie them to you. Anyone who can
        open this wallet, or a backup of it, can undo most of the blur.
      </p>
      <Closing survey={survey} />
    </details>
  );
}

/** Asks for one of the consents that must be given on a screen of its own. */
export function FurtherConsent({ consent, ...props }: Props & { consent: Consent }) {
  if (consent === "other-copy") {
    return (
      <Screen title="Have you answered this before?">
        <p>
          This wallet may have come from a backup. It can’t see answers that you sent from another
          phone or browser until they are counted. That can take until the survey ends.
        </p>
        <p>
          If you have answered it, stop here: those answers are the ones that are paid. A second set
          that differs would give away the truth
          {props.review.survey.seal && " to both trustees together"}.
        </p>
        <Decision {...props}>I haven’t answered it</Decision>
      </Screen>
    );
  }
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
        came from one person. That can make you easier to pick out than the last screen said.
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
