/** What each answered survey asked, cost and paid. It makes no request of its own. */

import type { ComponentChildren } from "preact";
import { type Currency, formatAmount } from "../protocol/amounts.ts";
import { reportedEpsilonOf } from "../protocol/reported_question.ts";
import { points, type Review } from "../wallet/review.ts";
import { type Whereabouts, whereaboutsOf } from "../wallet/rewards.ts";
import { totalOf } from "../wallet/state.ts";
import { useLoaded } from "./hooks.ts";
import { Actions, Facts, Home, Problem, Screen, Theirs, Waiting } from "./parts.tsx";
import { linkTo, rewardOf } from "./survey_parts.tsx";
import type { Open } from "./watch.ts";

const PLACES = { wallet: "Not moved yet", chosen: "Paid to your own address", moved: "Moved" };

export function History({ wallet, watch }: Open) {
  const { value: contents, problem } = useLoaded(() => wallet.store.read(), [watch.overview]);
  const answered = watch.overview?.reviews.filter((review) => review.answer);
  const entries =
    contents && answered?.map((review) => ({ review, where: whereaboutsOf(review, contents) }));
  const paid = entries?.filter(({ review }) => review.answer === "counted") ?? [];
  const kept = paid.filter(({ where }) => where.place === "wallet");
  return (
    <Screen title="Your history">
      <Problem of={problem ?? watch.problem} />
      {!entries && !problem && !watch.problem && <Waiting>Reading…</Waiting>}
      {entries?.length === 0 && <p>You haven’t answered a survey yet.</p>}
      {paid.length > 0 && (
        <Facts
          rows={[
            ["Earned in all", totalPaid(paid.map(({ review }) => review))],
            [PLACES.wallet, totalPaid(kept.map(({ review }) => review))],
          ]}
        />
      )}
      <ul class="cards">
        {entries?.map((entry) => (
          <Answered key={linkTo(entry.review.survey)} {...entry} />
        ))}
      </ul>
      {kept.length > 0 && (
        <p class="aside">
          If you moved a reward on another device, open its survey to update this.
        </p>
      )}
      <Actions>
        <Home />
      </Actions>
    </Screen>
  );
}

function Answered({ review, where }: { review: Review; where: Whereabouts }) {
  const { survey, charges, paidTo, transaction, answer } = review;
  const { signed, reported } = survey;
  const own = reported.length
    ? `, and ${points(reportedEpsilonOf(reported))} for your own answers`
    : "";
  const payment: [string, ComponentChildren][] = [
    ["Paid to", paidTo],
    ["Transaction", transaction],
  ];
  if (where.place === "moved" && where.move) {
    payment.push(["Moved to", where.move.recipient], ["By transaction", where.move.transaction]);
  }
  const unpaid = answer === "missed" ? "Not counted, so no reward" : "Not counted yet";
  return (
    <li data-survey={survey.id}>
      <h2>
        <a href={linkTo(survey)}>
          <Theirs text={survey.title} />
        </a>
      </h2>
      <p>
        {answer === "counted" ? (
          <>
            <strong>{rewardOf(survey)}</strong> · {PLACES[where.place]}
          </>
        ) : (
          unpaid
        )}
      </p>
      <p>
        It cost {points(totalOf(charges))} privacy points{own}.
      </p>
      <details>
        <summary>What it asked</summary>
        <ol class="points">
          {[...signed.map((each) => each.sentence), ...reported.map((each) => each.spec.text)].map(
            (text, place) => (
              <li key={place}>
                <Theirs text={text} />
              </li>
            ),
          )}
        </ol>
      </details>
      {answer === "counted" && (
        <details>
          <summary>The payment</summary>
          {transaction ? (
            <Facts isStacked rows={payment} />
          ) : (
            <p>Open this survey to look it up.</p>
          )}
        </details>
      )}
    </li>
  );
}

/** Each currency apart. */
function totalPaid(reviews: readonly Review[]): string {
  const totals = new Map<string, [bigint, Currency]>();
  for (const { currency, opening } of reviews.map((review) => review.survey)) {
    const [before] = totals.get(currency.address) ?? [0n];
    totals.set(currency.address, [before + opening.terms.reward, currency]);
  }
  return [...totals.values()].map((total) => formatAmount(...total)).join(" and ") || "nothing";
}
