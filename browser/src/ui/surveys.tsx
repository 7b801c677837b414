/** The list of surveys, and the way into one. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { formatAmount } from "../protocol/amounts.ts";
import { counted, printable } from "../text.ts";
import type { Review } from "../wallet/review.ts";
import type { Overview, Wallet } from "../wallet/wallet.ts";
import { Answering } from "./answering.tsx";
import { useRepeated } from "./hooks.ts";
import { Outcome, ResultsLink } from "./outcome.tsx";
import { Actions, Home, Problem, Screen, Theirs, Waiting } from "./parts.tsx";

const REFRESH_MS = { local: 2000, public: 20_000 };

const STANDINGS = {
  unpublished: "will add you to its list. Surveys that open after that will appear here.",
  revoked: "has ended your membership. Ask it for a new invitation.",
  expired: "gave you a membership that has run out. Ask it for a new invitation.",
};
const ANSWERS = {
  waiting: "Not counted yet. Open it to finish sending.",
  counted: "Counted. Open it to see your reward.",
  missed: "It ended before your answer arrived.",
};

/** It refreshes at one pace whichever survey is open, so that opening one doesn't show. */
export function Surveys({ wallet, chosen }: { wallet: Wallet; chosen: number | null }) {
  const pause = wallet.settings.is_local ? REFRESH_MS.local : REFRESH_MS.public;
  const { value: overview, problem } = useRepeated(() => wallet.overview(), pause);
  // An answer given a moment ago, which the overview may not have yet.
  const [given, setGiven] = useState<Review>();
  const latest = (review: Review) =>
    !review.answer && given?.survey.opening.scope === review.survey.opening.scope ? given : review;

  if (overview && chosen !== null) {
    const review = overview.reviews.map(latest).find(({ survey }) => survey.id === chosen);
    if (!review) return <Gone />;
    // By scope: if a reorg puts another survey under this id, the consents start again.
    const scope = `${review.survey.opening.scope}`;
    if (review.answer) return <Outcome key={scope} wallet={wallet} review={review} />;
    return <Answering key={scope} wallet={wallet} review={review} onGiven={setGiven} />;
  }
  return (
    <Screen title="Your surveys">
      <Problem of={problem} />
      {overview && <List wallet={wallet} {...overview} reviews={overview.reviews.map(latest)} />}
      {!overview && !problem && <Waiting>Looking for surveys…</Waiting>}
      <Actions>
        <a class="quiet" href="#settings">
          Settings
        </a>
      </Actions>
    </Screen>
  );
}

function List(props: Overview & { wallet: Wallet }) {
  const { wallet, memberships, reviews, unreadable, isBackedUp } = props;
  if (memberships.length === 0) {
    return <p class="notice">You haven’t joined an organiser here. Open your invitation link.</p>;
  }
  const unanswered = reviews.filter((review) => !review.answer);
  const open = unanswered.filter((review) => !review.obstacle);
  return (
    <>
      <div role="status">
        {memberships.map(({ issuerName, standing }) =>
          standing === "valid" ? null : (
            <p class="notice" key={issuerName}>
              <Theirs text={issuerName} /> {STANDINGS[standing]}
            </p>
          ),
        )}
        <p>
          {open.length
            ? `You can answer ${counted(open.length, "survey")}.`
            : "There is nothing to answer just now. This page keeps looking."}
        </p>
      </div>
      <Cards reviews={open} isLinked>
        {({ survey }) => (
          <>
            <p>
              <strong>{formatAmount(survey.opening.terms.reward, survey.currency)}</strong> for{" "}
              {counted(survey.signed.length + survey.reported.length, "question")}
            </p>
            <p class="aside">{counted(survey.responses, "answer")} so far</p>
          </>
        )}
      </Cards>
      <Cards title="Answered" reviews={reviews.filter((review) => review.answer)} isLinked>
        {({ answer }) => <p>{answer && ANSWERS[answer]}</p>}
      </Cards>
      <Cards title="Not open to you" reviews={unanswered.filter((review) => review.obstacle)}>
        {(review) => (
          <>
            <p data-code={review.obstacle?.code}>{printable(review.obstacle?.message ?? "")}</p>
            <ResultsLink wallet={wallet} review={review} />
          </>
        )}
      </Cards>
      {unreadable > 0 && (
        <p class="aside">Left out because they make no sense: {counted(unreadable, "survey")}.</p>
      )}
      {!isBackedUp && (
        <p class="notice">
          Your wallet is only on this device. <a href="#backup">Save a backup</a> so that you can’t
          lose your rewards.
        </p>
      )}
    </>
  );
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
          const { id, title } = review.survey;
          const name = <Theirs text={title} />;
          return (
            <li key={id} class={isLinked ? "linked" : undefined} data-survey={id}>
              <Heading>{isLinked ? <a href={`#survey=${id}`}>{name}</a> : name}</Heading>
              {children(review)}
            </li>
          );
        })}
      </ul>
    </section>
  );
}

function Gone() {
  return (
    <Screen title="This survey isn’t open">
      <p>It has ended, or belongs to an organiser that you haven’t joined. Nothing was sent.</p>
      <Actions>
        <Home />
      </Actions>
    </Screen>
  );
}
