/** Taking up an invitation. */

import { useEffect, useState } from "preact/hooks";
import type { Invitation } from "../wallet/enrolment.ts";
import type { Wallet } from "../wallet/wallet.ts";
import { useAction } from "./hooks.ts";
import { Actions, Button, DetailList, Home, Problem, Screen, Theirs, Waiting } from "./parts.tsx";
import { Connection } from "./settings.tsx";

export function Joining({ wallet, invitation }: { wallet: Wallet; invitation: Invitation }) {
  const { run, problem } = useAction();
  const [joined, setJoined] = useState<Awaited<ReturnType<Wallet["join"]>>>();
  const [isConnecting, setConnecting] = useState(false);
  const join = () =>
    run(async () => {
      setConnecting(false);
      setJoined(await wallet.join(invitation));
      // Until now the code stayed in the address, so that a reload could try again.
      history.replaceState(null, "", "#joined");
    });
  useEffect(() => void join(), []);

  if (isConnecting) return <Connection wallet={wallet} onDone={join} />;
  if (problem) {
    return (
      <Screen title="You haven’t joined yet">
        <Problem of={problem} />
        <Actions>
          <Button onClick={join}>Try again</Button>
          <Button isQuiet onClick={() => setConnecting(true)}>
            Change the connection
          </Button>
          <Home>Go to your surveys</Home>
        </Actions>
      </Screen>
    );
  }
  if (!joined) {
    return (
      <Screen title="Joining">
        <Waiting>Asking the organiser for your details…</Waiting>
      </Screen>
    );
  }
  return (
    <Screen title="You’ve joined">
      <p>
        The organiser, <Theirs text={joined.issuerName} />, has confirmed these details. Your
        answers are made from them, so there is nothing to type.
      </p>
      <DetailList details={joined.details} />
      <p class="aside">If one is wrong, ask the organiser to correct it and invite you again.</p>
      <Actions>
        <Button onClick={() => location.replace("#surveys")}>See your surveys</Button>
      </Actions>
    </Screen>
  );
}

export function DamagedLink() {
  return (
    <Screen title="This link is incomplete">
      <p>Part of the invitation is missing or mistyped. Open the whole link from your message.</p>
      <Actions>
        <Home>Go to your wallet</Home>
      </Actions>
    </Screen>
  );
}
