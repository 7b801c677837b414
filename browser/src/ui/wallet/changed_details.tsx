/** The organiser has new values for this person, who confirms them before the wallet keeps them. */

import { useState } from "preact/hooks";
import { Refusal } from "../../errors.ts";
import { plainName } from "../../protocol/identity/schema.ts";
import type { Offer } from "../../wallet/membership/memberships.ts";
import { useAction } from "../hooks.ts";
import { Actions, Button, Facts, Problem, Screen, Theirs } from "../parts.tsx";
import type { Open, Watch } from "../watch.ts";

/** Finds a credential with changed values that waits to be confirmed. */
export function offerIn({ overview }: Watch): Offer | undefined {
  const news = overview?.memberships.map((each) => each.news) ?? [];
  return news.find((each): each is Offer => each !== undefined && !(each instanceof Refusal));
}

/** Asks whether changed values are right. `onLater` is called if the person says that they aren't. */
export function ChangedDetails(props: Open & { offer: Offer; onLater: () => void }) {
  const { wallet, watch, offer, onLater } = props;
  const { run, problem } = useAction();
  const [isWrong, setWrong] = useState(false);
  async function accept() {
    await wallet.memberships.accept(offer);
    await watch.refresh();
  }

  if (isWrong) {
    return (
      <Screen title="Tell the organiser">
        <p>
          Your wallet hasn’t kept them. Ask <Theirs text={offer.issuerName} /> to correct its
          records, and then come back. Until then you can answer only surveys that opened earlier.
        </p>
        <Actions>
          <Button onClick={onLater}>Go on</Button>
        </Actions>
      </Screen>
    );
  }
  return (
    <Screen title="Your details have changed">
      <p>
        <Theirs text={offer.issuerName} /> has changed these. Are they right?
      </p>
      <Facts
        rows={offer.changes.map(([name, before, after]) => [
          plainName(name),
          <>
            <strong>
              <Theirs text={after ?? "not stated"} />
            </strong>
            , was <Theirs text={before ?? "not stated"} />
          </>,
        ])}
      />
      <p class="aside">The organiser knows that you have opened your wallet just now.</p>
      <Problem of={problem} />
      <Actions>
        <Button onClick={() => run(accept)}>Yes, they’re right</Button>
        <Button isQuiet onClick={() => setWrong(true)}>
          No, something is wrong
        </Button>
      </Actions>
    </Screen>
  );
}
