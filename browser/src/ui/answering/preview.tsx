/** A survey's own screens, for its surveyor to try. Nothing is stored, proved or sent. */

import { useMemo, useState } from "preact/hooks";
import type { DraftKeeper } from "../../wallet/answering/drafts.ts";
import type { Draft } from "../../wallet/records/notes.ts";
import type { Review } from "../../wallet/review/review.ts";
import type { TrusteeCheck } from "../../wallet/review/trustees.ts";
import { Actions, Button, Screen, Warning } from "../parts.tsx";
import { Answering, type Desk } from "./answering.tsx";

/** A survey file names no trustees yet, and a preview asks no site. */
const STAND_INS = ["first", "second"].map(
  (place): TrusteeCheck => ({
    name: `(the ${place} trustee)`,
    site: "(its site)",
    status: "confirmed",
  }),
);

function draftInMemory(): DraftKeeper {
  let draft: Draft | undefined;
  return {
    read: async () => draft,
    edit: async (edit) => {
      draft = edit(draft);
    },
    subscribe: () => () => undefined,
  };
}

/** Runs the answering screens on a draft that is only in memory. */
export function Preview({ review }: { review: Review }) {
  const [round, setRound] = useState(0);
  const [isSent, setSent] = useState(false);
  const draft = useMemo(draftInMemory, [round]);
  const again = () => {
    setSent(false);
    setRound(round + 1);
  };
  const desk: Desk = {
    route: location.origin,
    trustees: review.survey.seal ? STAND_INS : [],
    draft,
    sayTooLate: () => undefined,
    checkRecipient: () => undefined,
    expect: () => undefined,
    neededBackup: async () => undefined,
    send: async () => setSent(true),
    leave: again,
  };
  return (
    <>
      <p class="step">This is a preview. Nothing is sent.</p>
      {review.obstacle && (
        <Warning>A new wallet would refuse this survey, and say: {review.obstacle.message}</Warning>
      )}
      {isSent ? (
        <Screen title="That is the whole survey">
          <p>Here a real wallet would blur the answers and hand them in.</p>
          <Actions>
            <Button onClick={again}>Start again</Button>
          </Actions>
        </Screen>
      ) : (
        <Answering key={round} review={review} desk={desk} />
      )}
    </>
  );
}
