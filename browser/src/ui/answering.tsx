/** From a survey's questions, through each consent, to the proof. One decision to a screen. */

import { useEffect, useState } from "preact/hooks";
import { type Address, zeroAddress } from "viem";
import type { Progress } from "../proving/prover.ts";
import type { Consent, Review } from "../wallet/review.ts";
import type { Wallet } from "../wallet/wallet.ts";
import { useAction } from "./hooks.ts";
import { Actions, Button, Field, Form, Home, Problem, Screen } from "./parts.tsx";
import { Cost, Eligibility, Questions, SameAnswer, Summary } from "./review.tsx";
import { readAddress } from "./reward.tsx";

const AGREEMENTS = {
  questions: { title: "What is asked", Body: Questions, agree: "Continue" },
  cost: { title: "What it costs in privacy", Body: Cost, agree: "Continue" },
  eligibility: {
    title: "Taking part shows this",
    Body: Eligibility,
    agree: "I agree to show this",
  },
  "same-answer": {
    title: "Your answers can be linked",
    Body: SameAnswer,
    agree: "I agree to this",
  },
};

interface Props {
  wallet: Wallet;
  review: Review;
  onGiven: (review: Review) => void;
}

export function Answering({ wallet, review, onGiven }: Props) {
  const [place, setPlace] = useState(0);
  const [accept, setAccept] = useState<Consent[]>([]);
  const [to, setTo] = useState<Address>();
  const [done, setDone] = useState<Parameters<Progress>>(["proving", 0]);
  const { run, isBusy, problem } = useAction();
  useEffect(() => wallet.warmUp(), []);

  if (isBusy) return <Working stage={done[0]} share={done[1]} />;
  if (review.obstacle) {
    return (
      <Screen title="You can’t answer this survey">
        <Problem of={review.obstacle} />
        <Actions>
          <Home />
        </Actions>
      </Screen>
    );
  }

  // Moving a token later needs ether, so it is worth being paid in the right place at once.
  const payout = review.survey.currency.address === zeroAddress ? [] : (["payout"] as const);
  const steps = ["questions", "cost", ...review.consents, ...payout, "confirm"] as const;
  const current = steps[place] ?? "confirm";
  const step = `Step ${place + 1} of ${steps.length}`;
  const ways = (
    <div class="row">
      {place > 0 && (
        <Button isQuiet onClick={() => setPlace(place - 1)}>
          Back
        </Button>
      )}
      <Home>No thanks</Home>
    </div>
  );

  if (current === "payout") {
    const choose = (text: (name: string) => string) => {
      const address = text("address").trim() ? readAddress(text("address")) : undefined;
      if (address) wallet.checkRecipient(review, address);
      setTo(address);
      setPlace(place + 1);
    };
    return (
      <Screen title="Where should the reward go?" step={step}>
        <p>
          This reward is a token. This wallet can keep it at a new address, which is the most
          private, but you will need a little ether to move it on. An address of your own needs
          none, but is shown in public beside your blurred answers.
        </p>
        <Form submit="Continue" busy="Checking…" onSubmit={choose} others={ways}>
          <Field
            label="Your Ethereum address"
            name="address"
            hint="Leave it empty to keep the reward in this wallet."
            value={to ?? ""}
            isOptional
          />
        </Form>
      </Screen>
    );
  }

  if (current === "confirm") {
    const route = wallet.route(review);
    const answer = async () => {
      setDone(["proving", 0]);
      performance.mark("consent");
      await wallet.answer(review, { accept, to, route, values: null }, (...progress) =>
        setDone(progress),
      );
      performance.measure("consent to proof", "consent");
      onGiven({ ...review, answer: "waiting" });
    };
    return (
      <Screen title="Send your answers?" step={step}>
        <Summary review={review} route={route} to={to} />
        <Problem of={problem} />
        <Actions>
          <Button onClick={() => run(answer)}>Send my answers</Button>
          {ways}
        </Actions>
      </Screen>
    );
  }

  const { title, Body, agree } = AGREEMENTS[current];
  const agreed = () => {
    setAccept([...accept, ...review.consents.filter((consent) => consent === current)]);
    setPlace(place + 1);
  };
  return (
    <Screen key={current} title={title} step={step}>
      <Body review={review} />
      <Actions>
        <Button onClick={agreed}>{agree}</Button>
        {ways}
      </Actions>
    </Screen>
  );
}

function Working({ stage, share }: { stage: Parameters<Progress>[0]; share: number }) {
  const label =
    stage === "downloading"
      ? "Downloading what keeps your answers private. This happens only once."
      : "Blurring your answers, and proving that it was done fairly.";
  return (
    <Screen title="Preparing your answers">
      <p id="stage" role="status">
        {label}
      </p>
      <progress aria-labelledby="stage" max={100} value={Math.round(100 * share)} />
      <p class="aside">
        This happens on your device, and takes a few seconds. Keep this page open.
      </p>
    </Screen>
  );
}
