/** After an answer is made: getting it counted, and saying how it ended. */

import { useState } from "preact/hooks";
import type { Review } from "../wallet/review.ts";
import type { Wallet } from "../wallet/wallet.ts";
import { saveFile, useAction, useRepeated } from "./hooks.ts";
import { Actions, Button, Home, Problem, Screen, Waiting } from "./parts.tsx";
import { Counted } from "./reward.tsx";
import { Connection } from "./settings.tsx";

const WATCH_MS = 2000;
const SEND_AGAIN_MS = 15_000;

interface Props {
  wallet: Wallet;
  review: Review;
}

export function Outcome({ wallet, review }: Props) {
  // Sooner than the overview would, and only while there is something to wait for.
  const watched = useRepeated(
    async () => (review.answer === "waiting" ? wallet.refreshed(review) : undefined),
    WATCH_MS,
  );
  const now = review.answer === "waiting" ? (watched.value ?? review) : review;

  if (now.answer === "counted") {
    const results = <ResultsLink wallet={wallet} review={now} />;
    return <Counted wallet={wallet} review={now} results={results} />;
  }
  if (now.answer !== "missed") return <Sending wallet={wallet} review={now} />;
  return (
    <Screen title="Your answers arrived too late">
      <p>
        The survey ended before they were counted, so there is no reward. They may have been seen,
        so their privacy points stay spent.
      </p>
      <Actions>
        <Home />
      </Actions>
    </Screen>
  );
}

function Sending({ wallet, review }: Props) {
  const [isConnecting, setConnecting] = useState(false);
  return isConnecting ? (
    <Connection wallet={wallet} onDone={() => setConnecting(false)} />
  ) : (
    <Delivery wallet={wallet} review={review} onChangeRoute={() => setConnecting(true)} />
  );
}

/** A relayer's word isn't taken for anything: it gets the response until the chain has it. */
function Delivery({ wallet, review, onChangeRoute }: Props & { onChangeRoute: () => void }) {
  const route = wallet.route(review);
  const [tries, setTries] = useState(0);
  const sent = useRepeated(async () => {
    setTries((before) => before + 1);
    if (route) await wallet.send(review, route, () => undefined);
  }, SEND_AGAIN_MS);
  const file = useAction();
  const save = async () => {
    const content = await wallet.responseFile(review, () => undefined);
    saveFile(`survey-${review.survey.id}-response.json`, content);
  };

  const isStuck = !route || tries > 1 || sent.problem !== undefined;
  return (
    <Screen title={route ? "Sending your answers" : "Hand in your answers"}>
      {route ? (
        <Waiting>Waiting for them to be counted. This can take a minute.</Waiting>
      ) : (
        <p>Save the file, and give it to someone who can submit it. Only you can be paid for it.</p>
      )}
      <Problem of={file.problem ?? sent.problem} />
      {file.isBusy && <Waiting>Preparing the file…</Waiting>}
      <p class="aside">
        Your answers are saved on this device. Sending them again, by any route, costs no more
        privacy points.
      </p>
      <Actions>
        {isStuck && (
          <>
            <Button isQuiet onClick={onChangeRoute}>
              Use another delivery service
            </Button>
            <Button isQuiet onClick={() => file.run(save)}>
              Save them as a file
            </Button>
          </>
        )}
        <Home />
      </Actions>
    </Screen>
  );
}

export function ResultsLink({ wallet, review }: Props) {
  const href = `${wallet.settings.server}/surveys/${review.survey.id}`;
  return (
    <a class="quiet" href={href} target="_blank" rel="noreferrer">
      See the results<span class="unseen"> (opens a new tab)</span>
    </a>
  );
}
