/** A counted answer's reward, and moving it to an address of the person's own. */

import { useEffect, useState } from "preact/hooks";
import { ETHER, formatRoughly } from "../protocol/amounts.ts";
import { counted } from "../text.ts";
import { readAddress, type TypedAddress } from "../wallet/addresses.ts";
import type { Move } from "../wallet/payouts.ts";
import type { Review } from "../wallet/review.ts";
import type { Reward } from "../wallet/rewards.ts";
import { BackupReminder } from "./backups.tsx";
import { useAction } from "./hooks.ts";
import { Actions, Button, Facts, Field, Form, Home, Problem, Screen, Warning } from "./parts.tsx";
import { ResultsLink, rewardOf } from "./survey_parts.tsx";
import type { Open } from "./watch.ts";

type Props = Open & { review: Review };

export function Counted({ wallet, watch, review }: Props) {
  const [reward, setReward] = useState<Reward>();
  const [isMoving, setMoving] = useState(false);
  const { run, problem } = useAction();
  const look = () =>
    run(async () => {
      setMoving(false);
      setReward(undefined);
      setReward(await wallet.rewards.look(review));
      if (!review.transaction) void watch.refresh();
    });
  useEffect(() => void look(), []);

  if (isMoving && reward) {
    return <Moving wallet={wallet} watch={watch} review={reward.review} onDone={look} />;
  }
  const { survey } = review;
  return (
    <Screen title="Your answers were counted">
      <p class="figure good">
        <strong>{rewardOf(survey)}</strong>
        <span role="status">{reward ? whereItIs(reward) : "Looking for your reward…"}</span>
      </p>
      <Problem of={problem} />
      <p>Thank you. The survey now has {counted(survey.responses, "answer")}.</p>
      <BackupReminder watch={watch} />
      <Actions>
        {problem && <Button onClick={look}>Look again</Button>}
        {Boolean(reward?.balance) && (
          <Button onClick={() => setMoving(true)}>Move my reward</Button>
        )}
        <ResultsLink settings={wallet.settings} survey={survey} />
        <Home />
      </Actions>
    </Screen>
  );
}

function whereItIs({ balance, credit, review: { survey, paidTo } }: Reward): string {
  if (credit > 0n) {
    return `is being held for you, because the payment didn’t go through. Ask the organiser to release it to ${paidTo}.`;
  }
  if (survey.opening.terms.reward === 0n) return "This survey pays no reward.";
  if (balance === null) return `was paid to ${paidTo}.`;
  return balance >= survey.opening.terms.reward
    ? "has arrived in this wallet."
    : "was paid, and has been moved on.";
}

function Moving({ wallet, review, onDone }: Props & { onDone: () => void }) {
  const [move, setMove] = useState<Move>();
  const [to, setTo] = useState<TypedAddress>();
  const [isMoved, setMoved] = useState(false);
  const [news, setNews] = useState<string>();
  const cancel = (
    <Button isQuiet onClick={onDone}>
      Not now
    </Button>
  );

  if (!move) {
    const plan = async (text: (name: string) => string) => {
      const typed = readAddress(text("address"));
      setMove(await wallet.rewards.planMove(review, typed.address));
      setTo(typed);
    };
    return (
      <Screen key="address" title="Where should it go?">
        <Form submit="Continue" busy="Working out the fee…" onSubmit={plan} others={cancel}>
          <Field
            label="Your Ethereum address"
            name="address"
            hint="It starts with 0x."
            value={to?.typed ?? ""}
          />
          <Warning>
            Transfers are public. Anyone who knows that this address is yours can tell which blurred
            answers are yours. A new address for each reward is safest.
          </Warning>
        </Form>
      </Screen>
    );
  }
  const amount = formatRoughly(move.amount, review.survey.currency);
  if (isMoved) {
    return (
      <Screen title="Your reward was moved">
        <p class="figure good">
          <strong>{amount}</strong> is now at {move.to}.
        </p>
        <Actions>
          <Home />
        </Actions>
      </Screen>
    );
  }
  const send = async () => {
    setNews(undefined);
    await wallet.rewards.makeMove(review, move, setNews);
    setMoved(true);
  };
  const ways = (
    <>
      <Button isQuiet onClick={() => setMove(undefined)}>
        Change the address
      </Button>
      {cancel}
    </>
  );
  return (
    <Screen key="confirm" title="Move your reward?">
      <Form submit="Move it" busy={news ?? "Moving your reward…"} onSubmit={send} others={ways}>
        <Facts
          isStacked
          rows={[
            ["To", move.to],
            ["You receive", amount],
            ["Network fee", formatRoughly(move.fee, ETHER)],
            ["Network number", wallet.settings.chain_id],
          ]}
        />
        {to?.warnings.map((text) => (
          <Warning key={text}>{text}</Warning>
        ))}
        <p>Check the address, and that it works on this network. A transfer can’t be undone.</p>
      </Form>
    </Screen>
  );
}
