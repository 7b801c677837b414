/** Taking up an invitation, and what to do about one that doesn't work. */

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Refusal } from "../../errors.ts";
import {
  corrected,
  type Destination,
  fragmentFor,
  type Invitation,
} from "../../protocol/identity/link.ts";
import { ServiceRefused } from "../../wallet/service.ts";
import type { Wallet } from "../../wallet/wallet.ts";
import { useAction } from "../hooks.ts";
import {
  Actions,
  Button,
  DetailList,
  Field,
  Form,
  Home,
  Problem,
  Screen,
  Theirs,
} from "../parts.tsx";
import { Reading } from "../reading.tsx";
import type { Open } from "../watch.ts";
import { Merge } from "./backups.tsx";
import { ConnectionPage } from "./settings.tsx";

interface Props extends Open {
  invitation: Invitation;
  destination: Destination | null;
}

/** Enrols with an invitation, and then goes on to its survey or shows the person's details. */
export function Joining({ invitation, destination, ...open }: Props) {
  const { wallet, watch } = open;
  const { run, problem } = useAction();
  const [joined, setJoined] = useState<Awaited<ReturnType<Wallet["join"]>>>();
  const [aside, setAside] = useState<"whose" | "connection" | "restore">();

  async function enrol() {
    setAside(undefined);
    const found = await wallet.join(invitation);
    await watch.refresh();
    // Until now the code stayed in the address, so that a reload could try again.
    if (destination) {
      const surveyor = destination.surveyor ?? found.publisher.toLowerCase();
      return location.replace(fragmentFor({ ...destination, surveyor }));
    }
    history.replaceState(null, "", "#joined");
    setJoined(found);
  }
  const join = () => run(enrol);
  const start = async () =>
    (await wallet.mayBeAnothers(invitation)) ? setAside("whose") : enrol();
  useEffect(() => void run(start), []);

  if (aside === "whose") return <Whose onMine={join} />;
  if (aside === "connection") return <ConnectionPage {...open} onDone={join} />;
  if (aside === "restore") return <Merge {...open} onDone={join} />;
  if (problem) {
    const cause = (problem instanceof ServiceRefused && problem.reason) || problem.code;
    const home = <Home>Go to your surveys</Home>;
    if (cause === "membership-ended") {
      return (
        <Screen title="Your membership has ended">
          <Problem of={problem} />
          <Actions>{home}</Actions>
        </Screen>
      );
    }
    return (
      <Screen title="You haven’t joined yet">
        <Problem of={problem} />
        {cause === "unknown-code" || cause === "wrong-issuer" ? (
          <Correction others={home} onSame={join} />
        ) : (
          <Actions>
            {cause === "code-used" ? (
              <Button onClick={() => setAside("restore")}>Restore a backup</Button>
            ) : (
              <>
                <Button onClick={join}>Try again</Button>
                <Button isQuiet onClick={() => setAside("connection")}>
                  Change the connection
                </Button>
              </>
            )}
            {home}
          </Actions>
        )}
      </Screen>
    );
  }
  if (!joined) {
    return (
      <Screen title="You’re invited">
        <Reading wallet={wallet}>Asking the organiser for your details…</Reading>
      </Screen>
    );
  }
  return (
    <Screen title="You’ve joined">
      <p>
        <Theirs text={joined.issuerName} /> has confirmed these details. If one is wrong, ask it to
        correct its records.
      </p>
      <DetailList details={joined.details} />
      <Actions>
        <Button onClick={() => location.replace("#surveys")}>See your surveys</Button>
      </Actions>
    </Screen>
  );
}

function Whose({ onMine }: { onMine: () => void }) {
  return (
    <Screen title="Is this invitation yours?">
      <p>This wallet has joined with another invitation already, and is for one person only.</p>
      <p class="notice">
        If this one is someone else’s, they should open it on their own device, or in another
        browser. Opening it here hasn’t used it up.
      </p>
      <Actions>
        <Button onClick={() => location.replace("#surveys")}>No, leave it unused</Button>
        <Button isQuiet onClick={onMine}>
          Yes, both are mine
        </Button>
      </Actions>
    </Screen>
  );
}

/** Says that a link's survey was opened by another account than the link names. */
export function AnothersSurvey() {
  return (
    <Screen title="This link doesn’t lead to a survey">
      <p>
        You’ve joined, but the survey that has this link’s number isn’t from the people whom your
        invitation names. Your invitation message should say which survey to look for.
      </p>
      <Actions>
        <Home>Go to your surveys</Home>
      </Actions>
    </Screen>
  );
}

/** Says that an invitation is incomplete, and lets the person paste it again. */
export function DamagedLink() {
  return (
    <Screen title="This link is incomplete">
      <p>Part of it is missing or mistyped. Copy the whole link from your message.</p>
      <Correction others={<Home>Go to your wallet</Home>} />
    </Screen>
  );
}

function Correction({ others, onSame }: { others: ComponentChildren; onSame?: () => unknown }) {
  function follow(text: (name: string) => string) {
    const fragment = corrected(location.hash, text("link"));
    if (!fragment) {
      throw new Refusal("invalid-link", "That isn’t a whole invitation. Copy all of the link.");
    }
    return fragment === location.hash ? onSame?.() : location.replace(fragment);
  }
  return (
    <Form submit="Use this one" busy="Checking…" onSubmit={follow} others={others}>
      <Field label="Invitation link or code" name="link" />
    </Form>
  );
}
