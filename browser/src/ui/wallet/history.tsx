/** What each answered survey asked, cost and paid. It makes no request of its own. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Decimal } from "../../privacy/decimal.ts";
import { type Currency, formatAmount } from "../../protocol/amounts.ts";
import { reportedEpsilonOf } from "../../protocol/questions/reported_question.ts";
import { type Charge, type Entry, totalOf } from "../../wallet/records/state.ts";
import { points, type Review } from "../../wallet/review/review.ts";
import { entriesElsewhere, type Whereabouts, whereaboutsOf } from "../../wallet/rewards/rewards.ts";
import { linkTo, rewardOf } from "../answering/survey_parts.tsx";
import { useLoaded } from "../hooks.ts";
import { Actions, Button, Facts, Home, Problem, Screen, Theirs, Waiting } from "../parts.tsx";
import { Moving } from "../rewards/moving.tsx";
import type { Open } from "../watch.ts";

// Another device may have moved a reward, and asking the network would name its address.
const PLACES = {
  unmoved: "Not moved from this device",
  chosen: "Sent to your own address",
  moved: "Moved",
};

const SEALED = "Your answers were sealed, so it cost no privacy points.";

/** The page that lists answered surveys, with their rewards and where those are. */
export function History(open: Open) {
  const { wallet, watch } = open;
  const [moving, setMoving] = useState<bigint>();
  const { value: contents, problem } = useLoaded(
    () => wallet.store.read(),
    [watch.overview, moving],
  );
  if (moving !== undefined) {
    return (
      <Moving {...open} scope={moving} relayerUrl={null} onDone={() => setMoving(undefined)} />
    );
  }
  const elsewhere = contents ? entriesElsewhere(wallet.settings, contents) : [];
  const answered = watch.overview?.reviews.filter((review) => review.answer);
  const entries =
    contents &&
    answered?.map((review) => ({
      review,
      where: whereaboutsOf(review.survey.opening.scope, contents),
    }));
  const paid = entries?.filter(({ review }) => review.answer === "counted") ?? [];
  const kept = paid.filter(({ where }) => where.place === "unmoved");
  return (
    <Screen title="Your history">
      <Problem of={problem ?? watch.problem} />
      {!entries && !problem && !watch.problem && <Waiting>Reading…</Waiting>}
      {entries?.length === 0 && elsewhere.length === 0 && <p>You haven’t answered a survey yet.</p>}
      {paid.length > 0 && (
        <Facts
          rows={[
            [
              elsewhere.length ? "Earned on this page" : "Earned in all",
              totalPaid(paid.map(({ review }) => review)),
            ],
            [PLACES.unmoved, totalPaid(kept.map(({ review }) => review))],
          ]}
        />
      )}
      <ul class="cards">
        {entries?.map((entry) => (
          <Answered key={linkTo(entry.review.survey)} {...entry} />
        ))}
        {contents &&
          elsewhere.map((entry) => (
            <AnsweredElsewhere
              key={`${entry.scope}`}
              entry={entry}
              where={whereaboutsOf(entry.scope, contents)}
              onMove={() => setMoving(entry.scope)}
            />
          ))}
      </ul>
      {kept.length > 0 && (
        <p class="aside">
          This device doesn’t know what you did on any other. If you try to move a reward, it finds
          out whether that one is still there.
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
  const own = reported.length ? reportedEpsilonOf(reported) : undefined;
  const payment: [string, ComponentChildren][] = [];
  if (paidTo) payment.push(["Paid to", paidTo]);
  if (transaction) payment.push(["Transaction", transaction]);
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
      <p>{survey.seal ? SEALED : costOf(charges, own)}</p>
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
      {answer === "counted" && payment.length > 0 && (
        <details>
          <summary>The payment</summary>
          <Facts isStacked rows={payment} />
        </details>
      )}
    </li>
  );
}

/** A survey of contracts that this page doesn't offer. Only the ledger's line for it is known. */
function AnsweredElsewhere(props: { entry: Entry; where: Whereabouts; onMove: () => void }) {
  const { entry, where, onMove } = props;
  return (
    <li data-elsewhere={entry.survey}>
      <h2>Survey {entry.survey} of another survey system</h2>
      <p>Any reward: {PLACES[where.place].toLowerCase()}.</p>
      <p>{entry.sealed_epsilon ? SEALED : costOf(entry.charges, entry.reported_epsilon)}</p>
      {where.place !== "chosen" && (
        <Button isQuiet onClick={onMove}>
          {where.place === "moved" ? "Move anything that is left" : "Move my reward"}
        </Button>
      )}
    </li>
  );
}

function costOf(charges: readonly Charge[], reported: Decimal | undefined): string {
  const own = reported ? `, and ${points(reported)} for your own answers` : "";
  return `It cost ${points(totalOf(charges))} privacy points${own}.`;
}

/** Writes the sum of these surveys' rewards, with each currency apart. */
function totalPaid(reviews: readonly Review[]): string {
  const totals = new Map<string, [bigint, Currency]>();
  for (const { currency, opening } of reviews.map((review) => review.survey)) {
    const [before] = totals.get(currency.address) ?? [0n];
    totals.set(currency.address, [before + opening.terms.reward, currency]);
  }
  return [...totals.values()].map((total) => formatAmount(...total)).join(" and ") || "nothing";
}
