/** A counted answer's reward. This screen makes no request, so nobody sees when it appears. */

import { useState } from "preact/hooks";
import { ETHER } from "../../protocol/amounts.ts";
import { counted } from "../../text.ts";
import type { Contents } from "../../wallet/records/store.ts";
import type { Review } from "../../wallet/review/review.ts";
import { whereaboutsOf } from "../../wallet/rewards/rewards.ts";
import { ResultsLink, rewardOf } from "../answering/survey_parts.tsx";
import { useLoaded } from "../hooks.ts";
import { Actions, Button, Home, Problem, Screen } from "../parts.tsx";
import { BackupReminder } from "../wallet/backups.tsx";
import type { Open } from "../watch.ts";
import { Moving } from "./moving.tsx";

/** Shows that a response was counted, and where its reward is. */
export function Counted({ review, ...open }: Open & { review: Review }) {
  const { wallet, watch } = open;
  const { survey } = review;
  const { scope, terms } = survey.opening;
  const [isMoving, setMoving] = useState(false);
  const { value: contents, problem } = useLoaded(() => wallet.store.read(), [isMoving]);

  if (isMoving) {
    const done = () => setMoving(false);
    return <Moving {...open} scope={scope} relayerUrl={survey.relayerUrl} onDone={done} />;
  }
  const place = contents && terms.reward > 0n ? whereaboutsOf(scope, contents).place : undefined;
  return (
    <Screen title="Your answers were counted">
      <p class="figure good">
        <strong>{rewardOf(survey)}</strong>
        <span role="status">{contents && whereItIs(review, contents)}</span>
      </p>
      <Problem of={problem} />
      <p>Thank you. The survey now has {counted(survey.responses, "answer")}.</p>
      {place === "unmoved" && contents?.notes.may_have_copy && (
        <p class="aside">If you have moved it on another device, it is no longer here.</p>
      )}
      {place === "chosen" && (
        <p class="aside">
          If that address refused it, it is being held for you. Anyone can release it, with the
          command vdp withdraw. Asking the organiser to would show which answers are yours.
        </p>
      )}
      <BackupReminder watch={watch} />
      <Actions>
        {place === "unmoved" && <Button onClick={() => setMoving(true)}>Move my reward</Button>}
        {place === "moved" && (
          <Button isQuiet onClick={() => setMoving(true)}>
            Move anything that is left
          </Button>
        )}
        <ResultsLink settings={wallet.settings} survey={survey} />
        <Home />
      </Actions>
    </Screen>
  );
}

function whereItIs({ survey, paidTo }: Review, contents: Contents): string {
  const { scope, terms } = survey.opening;
  if (terms.reward === 0n) return "This survey pays no reward.";
  const { place } = whereaboutsOf(scope, contents);
  if (place === "moved") return "was paid, and has been moved on.";
  if (place === "chosen") return `was sent to ${paidTo}.`;
  if (!contents.notes.handed_in[`${scope}`]) {
    return "was earned. This device can’t tell where it is until you try to move it.";
  }
  // A fresh address can't refuse ether, but a token can fail to pay it.
  return terms.token === ETHER.address ? "has arrived in this wallet." : "was sent to this wallet.";
}
