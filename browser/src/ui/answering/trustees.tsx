/** A sealed survey's trustees: who they are, and the check of their cards before its consent. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Review } from "../../wallet/review/review.ts";
import type { TrusteeCards } from "../../wallet/review/trustee_cards.ts";
import { type TrusteeCheck, trusteeObstacle } from "../../wallet/review/trustees.ts";
import { useLoaded } from "../hooks.ts";
import { Actions, Button, Facts, Home, Problem, Screen, Theirs, Waiting } from "../parts.tsx";

const FINDINGS: Record<TrusteeCheck["status"], (site: string) => string> = {
  confirmed: (site) => `Confirmed by ${site}`,
  "issuers-site": (site) => `Not confirmed: ${site} is the organiser’s own site`,
  unconfirmed: (site) => `Not confirmed: no proper reply from ${site}`,
  contradicted: (site) => `Denied by ${site}`,
};

/** Lists the trustees, each with what its site says. */
export function TrusteeList({ checks }: { checks: readonly TrusteeCheck[] }) {
  return (
    <Facts
      isStacked
      rows={checks.map(({ name, site, status }, place) => [
        name,
        <Theirs
          key={place}
          text={site ? FINDINGS[status](site) : "Not confirmed: it has no site"}
        />,
      ])}
    />
  );
}

interface Props {
  cards: TrusteeCards;
  review: Review;
  children: (checks: readonly TrusteeCheck[]) => ComponentChildren;
}

/** Asks the trustees' sites, and shows `children` unless what they say bars the survey. */
export function CheckingTrustees({ cards, review, children }: Props) {
  const [tries, setTries] = useState(0);
  return (
    <OneCheck key={tries} {...{ cards, review, children }} onAgain={() => setTries(tries + 1)} />
  );
}

function OneCheck({ cards, review, children, onAgain }: Props & { onAgain: () => void }) {
  // Someone who may not answer asks too, or a site would learn who may.
  const { value: checks, problem } = useLoaded(() => cards.check(review.survey));
  if (review.obstacle) return <>{children(checks ?? [])}</>;
  if (!checks) {
    return (
      <Screen title="Opening the survey">
        {problem ? <Problem of={problem} /> : <Waiting>Checking who its trustees are…</Waiting>}
        <Actions>
          <Home />
        </Actions>
      </Screen>
    );
  }
  const obstacle = trusteeObstacle(checks);
  if (!obstacle) return <>{children(checks)}</>;
  return (
    <Screen title="You can’t answer this survey">
      <Problem of={obstacle} />
      <TrusteeList checks={checks} />
      <Actions>
        {obstacle.code === "unconfirmed-trustees" && <Button onClick={onAgain}>Try again</Button>}
        <Home />
      </Actions>
    </Screen>
  );
}
