/** A counted answer's reward, and moving it to an address of the person's own. */

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Address } from "viem";
import { Refusal } from "../errors.ts";
import { ETHER, formatAmount, formatRoughly } from "../protocol/amounts.ts";
import { checksummed } from "../protocol/values.ts";
import { counted } from "../text.ts";
import type { Move } from "../wallet/payouts.ts";
import type { Review } from "../wallet/review.ts";
import type { Reward, Wallet } from "../wallet/wallet.ts";
import { useAction } from "./hooks.ts";
import { Actions, Button, Facts, Field, Form, Home, Problem, Screen, Warning } from "./parts.tsx";

interface Props {
  wallet: Wallet;
  review: Review;
}

export function readAddress(text: string): Address {
  const address = checksummed(text);
  if (address) return address;
  throw new Refusal(
    "invalid-address",
    "That address is incomplete or mistyped. It starts with 0x, followed by 40 letters and digits.",
  );
}

export function Counted({ wallet, review, results }: Props & { results: ComponentChildren }) {
  const [reward, setReward] = useState<Reward>();
  const [isMoving, setMoving] = useState(false);
  const { run, problem } = useAction();
  const look = () =>
    run(async () => {
      setMoving(false);
      setReward(undefined);
      setReward(await wallet.reward(review));
    });
  useEffect(() => void look(), []);

  if (isMoving) return <Moving wallet={wallet} review={review} onDone={look} />;
  const { survey } = review;
  return (
    <Screen title="Your answers were counted">
      <p class="figure good">
        <strong>{formatAmount(survey.opening.terms.reward, survey.currency)}</strong>
        <span role="status">{reward ? whereItIs(reward, review) : "Looking for your reward…"}</span>
      </p>
      <Problem of={problem} />
      <p>Thank you. The survey now has {counted(survey.responses, "answer")}.</p>
      <Actions>
        {problem && <Button onClick={look}>Look again</Button>}
        {Boolean(reward?.balance) && (
          <Button onClick={() => setMoving(true)}>Move my reward</Button>
        )}
        {results}
        <Home />
      </Actions>
    </Screen>
  );
}

function whereItIs({ balance, credit }: Reward, { survey, paidTo }: Review): string {
  if (credit > 0n) {
    return `is being held for you, because the payment didn’t go through. Ask the organiser to release it to ${paidTo}.`;
  }
  if (survey.opening.terms.reward === 0n) return "This survey pays no reward.";
  if (balance === null) return `was paid to ${paidTo}.`;
  return balance > 0n ? "has arrived in this wallet." : "was paid, and has been moved on.";
}

function Moving({ wallet, review, onDone }: Props & { onDone: () => void }) {
  const [move, setMove] = useState<Move>();
  const [isMoved, setMoved] = useState(false);
  const cancel = (
    <Button isQuiet onClick={onDone}>
      Not now
    </Button>
  );

  if (!move) {
    const plan = async (text: (name: string) => string) =>
      setMove(await wallet.planMove(review, readAddress(text("address"))));
    return (
      <Screen key="address" title="Where should it go?">
        <Form submit="Continue" busy="Working out the fee…" onSubmit={plan} others={cancel}>
          <Field label="Your Ethereum address" name="address" hint="It starts with 0x." />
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
    await wallet.makeMove(move);
    setMoved(true);
  };
  return (
    <Screen key="confirm" title="Move your reward?">
      <Form submit="Move it" busy="Moving your reward…" onSubmit={send} others={cancel}>
        <Facts
          rows={[
            ["To", move.to],
            ["You receive", amount],
            ["Network fee", formatRoughly(move.fee, ETHER)],
            ["Network number", wallet.settings.chain_id],
          ]}
        />
        <p>Check the address, and that it works on this network. A transfer can’t be undone.</p>
      </Form>
    </Screen>
  );
}
