/** What each screen before an answer says. */

import type { Address } from "viem";
import { type Decimal, sum } from "../privacy/decimal.ts";
import { formatAmount } from "../protocol/amounts.ts";
import { counted, moment } from "../text.ts";
import { points, type Review } from "../wallet/review.ts";
import { Facts, Theirs, Warning } from "./parts.tsx";

interface Props {
  review: Review;
}

export function Questions({ review: { survey, values } }: Props) {
  return (
    <>
      <p class="lead">
        <Theirs text={survey.title} />
      </p>
      <p>Your wallet worked out what each question really asks.</p>
      <ol class="cards">
        {survey.signed.map((question, slot) => (
          <li key={slot}>
            <h2>
              Asks <Theirs text={question.meaning} />
            </h2>
            <p>
              Your details say: <Theirs text={values[slot] ?? "not stated"} />
            </p>
            {question.text && (
              <p class="aside">
                In the survey’s words: “<Theirs text={question.text} />”
              </p>
            )}
            {!question.isFaithful && (
              <Warning>The survey’s own description isn’t what this question really asks.</Warning>
            )}
          </li>
        ))}
      </ol>
    </>
  );
}

export function Cost({ review }: Props) {
  const {
    survey: { signed: questions },
    cost,
    budgetLeft,
    crowd,
  } = review;
  const rows = questions.map(({ attribute, epsilon }, slot): [string, string] => [
    `${slot + 1}. ${attribute.name}`,
    certainty(epsilon),
  ]);
  if (rows.length > 1)
    rows.push(["All together", certainty(sum(questions.map(({ epsilon }) => epsilon)))]);
  const stated = questions
    .filter(({ attribute, word }) => attribute.optional && !word.bucketing.missingBucket)
    .map(({ attribute }) => attribute.name);
  return (
    <>
      <p class="figure">
        <strong>{points(cost)}</strong> of your {points(budgetLeft)} privacy points
      </p>
      <p>
        Chance blurs each answer, so it may not be the truth. The more points, the less blur.
        Someone torn 50:50 between two guesses about you could become, at most:
      </p>
      <Facts rows={rows} />
      <p>
        Your answers carry no name. They could be from any of at most{" "}
        <strong>{counted(crowd, "person", "people")}</strong> on the organiser’s list. The organiser
        knows their details, so it can guess whose answers are whose. The fewer the people and the
        more the points, the better its guess.
      </p>
      {stated.length > 0 && (
        <p>
          Taking part shows for certain that your details include{" "}
          <Theirs text={[...new Set(stated)].join(" and ")} />.
        </p>
      )}
      <p class="aside">Points that you spend don’t come back.</p>
    </>
  );
}

/** The most that even odds can become, rounded up. */
function certainty(epsilon: Decimal): string {
  // ε is itself rounded up, which alone would turn the two coins' 75% into 76%.
  const percent = Math.ceil(100 / (1 + Math.exp(-epsilon.toNumber())) - 1e-6);
  return percent > 99 ? "almost certain" : `${percent}% sure`;
}

export function Eligibility({ review: { survey } }: Props) {
  return (
    <>
      <p>Only some people may answer this survey. So taking part shows, with no blur, that your</p>
      <p class="figure">
        <Theirs text={survey.restriction?.meaning ?? ""} />
      </p>
      <p>Your wallet can’t tell how many people that is.</p>
      {survey.restriction?.isNarrow && (
        <Warning>Few people may fit this, so taking part could single you out.</Warning>
      )}
    </>
  );
}

export function SameAnswer({ review: { survey } }: Props) {
  const repeated = survey.signed.filter(({ word }) => word.sameAnswer);
  return (
    <>
      <p>You will give the same blurred answer in every survey that asks this in the same way:</p>
      <ul class="points">
        {repeated.map(({ meaning }, place) => (
          <li key={place}>
            <Theirs text={meaning} />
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

export function Summary(props: Props & { route: string | null; to: Address | undefined }) {
  const { survey, cost, warnings } = props.review;
  return (
    <>
      <Facts
        rows={[
          ["Reward", formatAmount(survey.opening.terms.reward, survey.currency)],
          ["Paid to", props.to ?? "this wallet"],
          ["Privacy points", points(cost)],
          ["Closes", moment(survey.closesAt)],
          ["Delivered by", props.route ? new URL(props.route).host : "you, as a file"],
        ]}
      />
      {warnings.map(({ text }) => (
        <Warning key={text}>{text}</Warning>
      ))}
      {!props.route && (
        <Warning>
          No delivery service takes this survey, so you will get a file to hand in yourself.
        </Warning>
      )}
      <p>
        Your blurred answers become public for good, and can’t be taken back. You won’t see them
        first: choosing by them would undo the blur.
      </p>
    </>
  );
}
