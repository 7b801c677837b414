/** The screens before a wallet is open: making one, unlocking it, restoring it or erasing it. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Refusal } from "../../errors.ts";
import { type Restored, Store } from "../../wallet/records/store.ts";
import { Actions, Button, Field, Form, Screen } from "../parts.tsx";
import { lockEverywhere } from "../tabs.ts";
import { Restore } from "./backups.tsx";

const SHORTEST_PASSPHRASE = 10;
const PITCH =
  "Answer surveys and get paid. This device blurs your answers, and sends them without your name.";

interface Props {
  hasWallet: boolean;
  isInvited: boolean;
  onOpen: (store: Store, restored?: Restored) => void;
}

type FormProps = Pick<Props, "onOpen"> & { others: ComponentChildren };

/** Shows whichever screen leads to an open wallet, and calls `onOpen` with it. */
export function Entrance({ hasWallet, isInvited, onOpen }: Props) {
  const [screen, show] = useState<"first" | "restore" | "whose" | "erase">("first");
  const go = (next: typeof screen, label: string) => (
    <Button isQuiet onClick={() => show(next)}>
      {label}
    </Button>
  );

  if (screen === "restore") {
    const restore = async (file: Blob, passphrase: string) =>
      onOpen(...(await Store.restore(file, passphrase)));
    return <Restore onChosen={restore} back={go("first", "Back")} />;
  }
  if (screen === "erase") return <Erase back={go("first", "Keep my wallet")} />;
  if (screen === "whose") {
    return (
      <Screen title="Is this wallet yours?">
        <p>This browser already holds a wallet, with someone’s details and rewards.</p>
        <p class="notice">
          If it isn’t yours, open your link on your own device, or in another browser. Opening it
          here hasn’t used it up.
        </p>
        <Actions>
          <Button onClick={() => show("first")}>Back</Button>
          {go("erase", "It’s mine, but I forgot the passphrase")}
        </Actions>
      </Screen>
    );
  }
  if (hasWallet) {
    const stuck = isInvited
      ? go("whose", "I can’t unlock it")
      : go("erase", "I forgot my passphrase");
    return <Unlock onOpen={onOpen} others={stuck} isInvited={isInvited} />;
  }
  const restore = go("restore", "I have a backup file");
  if (isInvited) return <Create onOpen={onOpen} others={restore} />;
  return (
    <Screen title="Private, paid surveys">
      <p>{PITCH}</p>
      <p class="notice">To begin, open the invitation link that you were sent.</p>
      <Actions>{restore}</Actions>
    </Screen>
  );
}

function Create({ onOpen, others }: FormProps) {
  async function create(text: (name: string) => string) {
    if ([...text("passphrase")].length < SHORTEST_PASSPHRASE) {
      const message = `That is too short. Use at least ${SHORTEST_PASSPHRASE} characters.`;
      throw new Refusal("short-passphrase", message);
    }
    if (text("passphrase") !== text("again")) {
      throw new Refusal("passphrase-mismatch", "The two passphrases differ. Type them again.");
    }
    onOpen(await Store.create(text("passphrase")));
  }
  return (
    <Screen title="You’re invited">
      <p>{PITCH}</p>
      <Form submit="Start" busy="Making your wallet…" onSubmit={create} others={others}>
        <Field
          label="Choose a passphrase"
          name="passphrase"
          kind="new-password"
          hint="It locks your details and rewards. Use four unrelated words. Nobody can reset it."
        />
        <Field label="The same again" name="again" kind="new-password" />
      </Form>
    </Screen>
  );
}

function Unlock({ onOpen, others, isInvited }: FormProps & Pick<Props, "isInvited">) {
  return (
    <Screen title={isInvited ? "This browser has a wallet" : "Welcome back"}>
      {isInvited && <p>If it is yours, unlock it to go on.</p>}
      <Form
        submit="Unlock"
        busy="Unlocking…"
        onSubmit={async (text) => onOpen(await Store.unlock(text("passphrase")))}
        others={others}
      >
        <Field label="Passphrase" name="passphrase" kind="current-password" />
      </Form>
    </Screen>
  );
}

function Erase({ back }: { back: ComponentChildren }) {
  async function erase(text: (name: string) => string) {
    if (text("word").trim().toLowerCase() !== "erase") {
      throw new Refusal("not-confirmed", "Nothing was erased. To go ahead, type the word erase.");
    }
    await Store.erase();
    lockEverywhere();
  }
  return (
    <Screen title="Erase this wallet?">
      <p>
        Nobody can open it without the passphrase. You can erase it and ask the organiser for a new
        invitation, but any rewards still in it will be lost for good.
      </p>
      <Form submit="Erase my wallet" busy="Erasing…" onSubmit={erase} others={back}>
        <Field label="Type “erase” to confirm" name="word" />
      </Form>
    </Screen>
  );
}
