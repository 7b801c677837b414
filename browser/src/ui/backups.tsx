/** Saving a backup, and restoring one. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../text.ts";
import type { Restored } from "../wallet/store.ts";
import { saveFile, toSurveys, useAction } from "./hooks.ts";
import { Actions, Button, Facts, Field, Form, Home, Problem, Screen } from "./parts.tsx";
import type { Open } from "./watch.ts";

export function BackupReminder({ watch }: Pick<Open, "watch">) {
  return watch.overview?.isBackedUp === false ? (
    <p class="notice">
      Your rewards are only in this browser. <a href="#backup">Save a backup</a> to keep them safe.
    </p>
  ) : null;
}

export function Backup({ wallet, watch }: Open) {
  const [isOffered, setOffered] = useState(false);
  const { run, problem } = useAction();
  const save = () =>
    run(async () => {
      saveFile("survey-wallet-backup.json", await wallet.store.backup());
      setOffered(true);
    });
  // A page can't tell whether the browser saved a download.
  const confirm = () =>
    run(async () => {
      await wallet.store.note({ is_backed_up: true });
      await watch.refresh();
      toSurveys();
    });
  return isOffered ? (
    <Screen title="Do you have the file?">
      <p>Look in your downloads for survey-wallet-backup.json. Keep a copy off this device.</p>
      <Problem of={problem} />
      <Actions>
        <Button onClick={confirm}>I have it</Button>
        <Button isQuiet onClick={save}>
          Save it again
        </Button>
        <Home />
      </Actions>
    </Screen>
  ) : (
    <Screen title="Save a backup">
      <p>
        A browser can lose or clear what it stores. This file brings back your details and your
        rewards, even later ones. It is locked with your passphrase. Anyone who opens it can work
        out most of your answers.
      </p>
      <Problem of={problem} />
      <Actions>
        <Button onClick={save}>Save the file</Button>
        <Home />
      </Actions>
    </Screen>
  );
}

export function Merge({ wallet, watch, onDone = toSurveys }: Open & { onDone?: () => unknown }) {
  const [restored, setRestored] = useState<Restored>();
  async function merge(file: Blob, passphrase: string) {
    const report = await wallet.store.merge(file, passphrase);
    await watch.refresh();
    setRestored(report);
  }
  if (!restored) return <Restore onChosen={merge} back={<Home />} />;
  return (
    <RestoreReport restored={restored} onDone={onDone}>
      <p>It was added to this wallet. Where their limits differed, the stricter was kept.</p>
    </RestoreReport>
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

interface ReportProps {
  restored: Restored;
  onDone: () => unknown;
  children?: ComponentChildren;
}

export function RestoreReport({ restored, onDone, children }: ReportProps) {
  const { memberships, answers, limits } = restored;
  return (
    <Screen title="Your backup was restored">
      <p>
        It held {counted(memberships, "membership")} and {counted(answers, "answered survey")}.
      </p>
      {children}
      <h2 class="group">Your privacy limits</h2>
      <Facts
        rows={[
          ["Points in total", limits.budget.toFixed()],
          ["For one question", limits.question.toFixed()],
          ["For your own answers", limits.response.toFixed()],
          ["Fewest people", limits.crowd],
        ]}
      />
      <p class="notice warning">
        If you answered a survey after making this backup, and it isn’t counted yet, don’t answer it
        again here. Two different sets of answers would give away the truth.
      </p>
      <Actions>
        <Button onClick={onDone}>Continue</Button>
      </Actions>
    </Screen>
  );
}
