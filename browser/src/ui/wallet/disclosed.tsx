/** What the wallet's answers have told, by detail and then by survey. It makes no request. */

import { at } from "../../errors.ts";
import { type Decimal, sum } from "../../privacy/decimal.ts";
import { plainName } from "../../protocol/identity/schema.ts";
import { reportedEpsilonOf } from "../../protocol/questions/reported_question.ts";
import { dateOf } from "../../protocol/values.ts";
import { points, type Review } from "../../wallet/review/review.ts";
import { Actions, Problem, Screen, Theirs, Waiting } from "../parts.tsx";
import type { Open } from "../watch.ts";
import { Back } from "./settings.tsx";

interface Told {
  about: string;
  title: string;
  /** The ε that it cost, or else how it was told. */
  cost: Decimal | "with no noise" | "sealed" | "to its trustees";
  text: string;
}

/** The page that adds up the privacy points spent on each detail. */
export function Disclosed({ watch: { overview, problem } }: Open) {
  const told = overview?.reviews.filter((review) => review.answer).flatMap(toldBy) ?? [];
  return (
    <Screen title="What you have told">
      <Problem of={problem} />
      {!overview && !problem && <Waiting>Reading…</Waiting>}
      {overview && told.length === 0 && <p>You haven’t answered a survey yet.</p>}
      <ul class="cards">
        {[...new Set(told.map(({ about }) => about))].map((about) => (
          <Subject key={about} told={told.filter((each) => each.about === about)} />
        ))}
      </ul>
      <Actions>
        <Back />
      </Actions>
    </Screen>
  );
}

function Subject({ told }: { told: Told[] }) {
  const costs = told.flatMap(({ cost }) => (typeof cost === "string" ? [] : cost));
  return (
    <li>
      <h2>
        <Theirs text={at(told, 0).about} />
      </h2>
      {costs.length > 0 && <p>{points(sum(costs))} privacy points in all.</p>}
      <ul class="points">
        {told.map(({ title, cost, text }, place) => (
          <li key={place}>
            <Theirs text={title} />, {typeof cost === "string" ? cost : `${points(cost)} points`}:{" "}
            <Theirs text={text} />
          </li>
        ))}
      </ul>
    </li>
  );
}

function toldBy({ survey, charges, groups }: Review): Told[] {
  const { signed, reported, restriction, seal } = survey;
  // A panel's waves often share a title.
  const title = `${survey.title} (${dateOf(survey.openingDay)})`;
  const told: Told[] = signed.map(({ attribute, sentence }, place) => {
    return {
      about: plainName(attribute.name),
      title,
      cost: seal ? "sealed" : at(charges, place).epsilon,
      text: sentence,
    };
  });
  for (const [place, { attribute }] of (seal?.groupings ?? []).entries()) {
    const text = groups[place] ?? "your group";
    told.push({ about: plainName(attribute.name), title, cost: "to its trustees", text });
  }
  if (restriction) {
    told.push({
      about: "By taking part",
      title,
      cost: "with no noise",
      text: `Your ${restriction.meaning}.`,
    });
  }
  if (reported.length) {
    const text = reported.map(({ spec }) => spec.text).join(" · ");
    told.push({
      about: "Your own answers",
      title,
      cost: seal ? "sealed" : reportedEpsilonOf(reported),
      text,
    });
  }
  return told;
}
