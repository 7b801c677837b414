/** The list of surveys. */

import type { ComponentChildren } from "preact";
import { Refusal } from "../errors.ts";
import { counted, printable } from "../text.ts";
import type { Membership } from "../wallet/membership/memberships.ts";
import type { Review } from "../wallet/review/review.ts";
import { ServiceRefused } from "../wallet/service.ts";
import type { Overview } from "../wallet/wallet.ts";
import { Remedy } from "./answering/obstacle.tsx";
import { countedBy, isHeld } from "./answering/outcome.tsx";
import { linkTo, ResultsLink, rewardOf } from "./answering/survey_parts.tsx";
import { Problem, Screen, Theirs, Warning } from "./parts.tsx";
import { Reading } from "./reading.tsx";
import { BackupReminder } from "./wallet/backups.tsx";
import type { DeliveryStatus, Open } from "./watch.ts";

const VALIDITIES = {
  unpublished: "will add you to its list. Surveys that open after that will appear here.",
  revoked: "has ended your membership. Ask it for a new invitation.",
  expired: "gave you a membership that has run out. Ask it for a new invitation.",
};

/** The home screen, which lists the surveys that are open, answered or barred. */
export function Surveys(open: Open) {
  const { overview, problem } = open.watch;
  return (
    <Screen title="Your surveys">
      <Problem of={problem} />
      {overview && <List {...open} overview={overview} />}
      {!overview && !problem && <Reading wallet={open.wallet}>Looking for surveys…</Reading>}
      <div class="row">
        <a class="quiet" href="#history">
          History
        </a>
        <a class="quiet" href="#settings">
          Settings
        </a>
      </div>
    </Screen>
  );
}

function List({ wallet, watch, overview }: Open & { overview: Overview }) {
  const { memberships, reviews, unreadable } = overview;
  if (memberships.length === 0) {
    return <p class="notice">You haven’t joined an organiser here. Open your invitation link.</p>;
  }
  const unanswered = reviews.filter((review) => !review.answer);
  const open = unanswered.filter((review) => !review.obstacle);
  return (
    <>
      <div role="status">
        {memberships.map((each) => (
          <Trouble key={each.issuerName} {...each} />
        ))}
        <p>
          {open.length
            ? `You can answer ${counted(open.length, "survey")}.`
            : "There is nothing to answer just now. This page keeps looking."}
        </p>
      </div>
      {overview.hasCaughtServer && (
        <Warning>
          This site sent survey data that the network doesn’t bear out. Your wallet ignored it, and
          read the network itself.
        </Warning>
      )}
      <Cards reviews={open} isLinked>
        {({ survey }) => (
          <p>
            <strong>{rewardOf(survey)}</strong> for{" "}
            {counted(survey.signed.length + survey.reported.length, "question")}
            {overview.unsent.includes(survey.opening.scope) &&
              ". You pressed Send, but it isn’t sent yet. Open it to finish."}
          </p>
        )}
      </Cards>
      <Cards title="Answered" reviews={reviews.filter((review) => review.answer)} isLinked>
        {(review) => <p>{outcomeOf(review, watch.deliveryOf(review))}</p>}
      </Cards>
      <Cards title="Not open to you" reviews={unanswered.filter((review) => review.obstacle)}>
        {(review) => (
          <>
            <p data-code={review.obstacle?.code}>{printable(review.obstacle?.message ?? "")}</p>
            <Remedy review={review} all={reviews} />
            <ResultsLink settings={wallet.settings} survey={review.survey} />
          </>
        )}
      </Cards>
      {unreadable > 0 && (
        <p class="aside">Left out because they make no sense: {counted(unreadable, "survey")}.</p>
      )}
      <BackupReminder watch={watch} />
    </>
  );
}

function Trouble({ issuerName, validity, news }: Membership) {
  if (validity === "valid") return null;
  const name = <Theirs text={issuerName} />;
  const isEnded = news instanceof ServiceRefused && news.reason === "unknown-wallet";
  if (validity === "unpublished" || !news || isEnded) {
    return (
      <p class="notice">
        {name} {VALIDITIES[validity]}
      </p>
    );
  }
  return news instanceof Refusal ? (
    <p class="notice">
      Your details from {name} have ended, and there are no new ones yet. {printable(news.message)}
    </p>
  ) : (
    <p class="notice">
      {name} has changed your details. <a href="#changed">Check them</a> to answer new surveys.
    </p>
  );
}

function outcomeOf({ answer, survey }: Review, { due, problem }: DeliveryStatus): string {
  if (answer === "counted") return `Counted. It paid ${rewardOf(survey)}.`;
  if (answer === "missed") return "It ended before your answers were counted.";
  if (due === undefined)
    return `Not counted yet${problem ? ". This page keeps trying to send them" : ""}.`;
  return isHeld(due)
    ? `Handed in, to be counted by ${countedBy(due)}.`
    : "Handed in. Not counted yet.";
}

interface CardsProps {
  title?: string;
  reviews: Review[];
  isLinked?: boolean;
  children: (review: Review) => ComponentChildren;
}

function Cards({ title, reviews, isLinked, children }: CardsProps) {
  if (reviews.length === 0) return null;
  const Heading = title ? "h3" : "h2";
  return (
    <section>
      {title && <h2 class="group">{title}</h2>}
      <ul class="cards">
        {reviews.map((review) => {
          const { survey } = review;
          const name = <Theirs text={survey.title} />;
          return (
            <li
              key={linkTo(survey)}
              class={isLinked ? "linked" : undefined}
              data-survey={survey.id}
            >
              <Heading>{isLinked ? <a href={linkTo(survey)}>{name}</a> : name}</Heading>
              {children(review)}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
