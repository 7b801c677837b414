/** The screens before a wallet is open: making one, unlocking it, restoring it or erasing it. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Refusal } from "../errors.ts";
import { Store } from "../wallet/store.ts";
import { Actions, Button, Field, Form, Screen } from "./parts.tsx";

const SHORTEST_PASSPHRASE = 10;

interface Props {
  hasWallet: boolean;
  isInvited: boolean;
  onOpen: (store: Store) => void;
}

export function Entrance({ hasWallet, isInvited, onOpen }: Props) {
  const [screen, show] = useState(hasWallet ? "unlock" : "welcome");
  const go = (next: string, label: string) => (
    <Button isQuiet onClick={() => show(next)}>
      {label}
    </Button>
  );
  switch (screen) {
    case "create":
      return <Create onOpen={onOpen} back={go("welcome", "Back")} />;
    case "restore":
      return (
        <Restore
          onChosen={async (file, passphrase) => onOpen(await Store.restore(file, passphrase))}
          back={go("welcome", "Back")}
        />
      );
    case "unlock":
      return <Unlock onOpen={onOpen} forgot={go("erase", "I forgot my passphrase")} />;
    case "erase":
      return <Erase onErased={() => show("welcome")} back={go("unlock", "Keep my wallet")} />;
    default:
      return (
        <Screen
          title={isInvited ? "You’re invited" : "Paid surveys that keep your answers private"}
        >
          <p class="lead">Answer surveys, get paid, and keep your privacy.</p>
          <ul class="points">
            <li>Your answers are blurred by chance on this device, before anyone sees them.</li>
            <li>They are sent without your name, and you decide on every survey.</li>
            <li>There is nothing to install, and nothing to pay.</li>
          </ul>
          {!isInvited && (
            <p class="notice">To begin, open the invitation link that you were sent.</p>
          )}
          <Actions>
            {isInvited && <Button onClick={() => show("create")}>Get started</Button>}
            {go("restore", "I have a backup file")}
          </Actions>
        </Screen>
      );
  }
}

function Create({ onOpen, back }: Pick<Props, "onOpen"> & { back: ComponentChildren }) {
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
    <Screen title="Choose a passphrase">
      <p>
        It locks your wallet, which holds your details and rewards on this device. Nobody can reset
        it for you, so keep it safe.
      </p>
      <Form submit="Create my wallet" busy="Locking your wallet…" onSubmit={create} others={back}>
        <Field
          label="Passphrase"
          name="passphrase"
          kind="new-password"
          hint="Four or more unrelated words work well."
        />
        <Field label="The same again" name="again" kind="new-password" />
      </Form>
    </Screen>
  );
}

function Unlock({ onOpen, forgot }: Pick<Props, "onOpen"> & { forgot: ComponentChildren }) {
  return (
    <Screen title="Welcome back">
      <Form
        submit="Unlock"
        busy="Unlocking…"
        onSubmit={async (text) => onOpen(await Store.unlock(text("passphrase")))}
        others={forgot}
      >
        <Field label="Passphrase" name="passphrase" kind="current-password" />
      </Form>
    </Screen>
  );
}

interface RestoreProps {
  onChosen: (file: Blob, passphrase: string) => Promise<void>;
  back: ComponentChildren;
}

export function Restore({ onChosen, back }: RestoreProps) {
  return (
    <Screen title="Restore a backup">
      <p>The file is read on this device, and isn’t sent anywhere.</p>
      <Form
        submit="Restore"
        busy="Opening the backup…"
        onSubmit={(text, data) => onChosen(data.get("backup") as Blob, text("passphrase"))}
        others={back}
      >
        <Field label="Backup file" name="backup" kind="file" />
        <Field label="Its passphrase" name="passphrase" kind="current-password" />
      </Form>
    </Screen>
  );
}

function Erase({ onErased, back }: { onErased: () => void; back: ComponentChildren }) {
  async function erase(text: (name: string) => string) {
    if (text("word").trim().toLowerCase() !== "erase") {
      throw new Refusal("not-confirmed", "Nothing was erased. To go ahead, type the word erase.");
    }
    await Store.erase();
    onErased();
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
