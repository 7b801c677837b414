/** Moving a reward to an address of the person's own. Only these screens ask a node about one. */

import { useState } from "preact/hooks";
import { ETHER, formatRoughly } from "../../protocol/amounts.ts";
import { readAddress, type TypedAddress } from "../../wallet/rewards/addresses.ts";
import type { Move } from "../../wallet/rewards/payouts.ts";
import type { Reward } from "../../wallet/rewards/rewards.ts";
import { useLoaded } from "../hooks.ts";
import {
  Actions,
  Button,
  Facts,
  Field,
  Form,
  Home,
  Problem,
  Screen,
  Waiting,
  Warning,
} from "../parts.tsx";
import { ConnectionPage } from "../wallet/settings.tsx";
import type { Open } from "../watch.ts";

interface Props extends Open {
  scope: bigint;
  /** The relayer that the survey names, if the page has read the survey. */
  relayerUrl: string | null;
  onDone: () => void;
}

/** Looks for one survey's reward, and then leads the person through moving it. */
export function Moving(props: Props) {
  const [isConnecting, setConnecting] = useState(false);
  const [tries, setTries] = useState(0);
  if (isConnecting) return <ConnectionPage {...props} onDone={() => setConnecting(false)} />;
  const [again, connect] = [() => setTries(tries + 1), () => setConnecting(true)];
  return <Looking key={tries} {...props} onAgain={again} onConnect={connect} />;
}

function Looking(props: Props & { onAgain: () => void; onConnect: () => void }) {
  const { wallet, scope, relayerUrl, onDone, onAgain, onConnect } = props;
  const { value: reward, problem } = useLoaded(() => wallet.rewards.look(scope, relayerUrl));
  const [takesRest, setTakesRest] = useState(false);
  const back = (
    <Button isQuiet onClick={onDone}>
      Back
    </Button>
  );

  if (!reward) {
    const needsNode = problem?.code === "no-payout-node";
    return (
      <Screen title="Looking for your reward">
        {problem ? <Problem of={problem} /> : <Waiting>Asking the network…</Waiting>}
        {needsNode && (
          <p>
            Any public Ethereum node for network number {wallet.settings.chain_id} will do. Your
            reward is safe until then.
          </p>
        )}
        <Actions>
          {problem && !needsNode && <Button onClick={onAgain}>Try again</Button>}
          {problem && (
            <Button isQuiet={!needsNode} onClick={onConnect}>
              Change the connection
            </Button>
          )}
          {back}
        </Actions>
      </Screen>
    );
  }
  if (reward.status === "here" || takesRest) return <Transfer {...props} reward={reward} />;
  const [title, text] = whyNotHere(reward);
  return (
    <Screen title={title}>
      <p>{text}</p>
      <Actions>
        {reward.balance > 0n && (
          <Button onClick={() => setTakesRest(true)}>Move what is left</Button>
        )}
        {back}
      </Actions>
    </Screen>
  );
}

function whyNotHere({ status, address, balance, currency }: Reward): [title: string, text: string] {
  if (status === "moved") {
    const left = balance > 0n ? formatRoughly(balance, currency) : "nothing";
    return ["This reward has already been moved", `There is ${left} left at ${address}.`];
  }
  if (status === "held") {
    return [
      "Your reward is being held",
      `The payment to ${address} didn’t go through. Anyone can release it, with the command vdp withdraw. Asking the organiser to would show which answers are yours.`,
    ];
  }
  return [
    "This wallet wasn’t paid",
    "Either the reward went to an address that you chose on another device, or your answers haven’t been counted.",
  ];
}

function Transfer({ wallet, reward, onDone }: Props & { reward: Reward }) {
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
      setMove(await wallet.rewards.planMove(reward, typed.address));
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
            Transfers are public. Anyone who knows that this address is yours can tell that you took
            part and, unless they were sealed, which blurred answers are yours. A new address for
            each reward is safest.
          </Warning>
        </Form>
      </Screen>
    );
  }
  const amount = formatRoughly(move.amount, reward.currency);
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
    await wallet.rewards.makeMove(reward, move, setNews);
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
            ["Sent through", reward.node.host],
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
