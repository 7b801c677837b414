/** Saving a backup, and restoring one. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../../text.ts";
import type { BackupFile, Restored, Store } from "../../wallet/records/store.ts";
import { saveFile, toSurveys, useAction } from "../hooks.ts";
import { Actions, Button, Facts, Field, Form, Home, Problem, Screen } from "../parts.tsx";
import type { Open } from "../watch.ts";

const FILE_NAME = "survey-wallet-backup.json";

export type BackupSource = Pick<Store, "backup" | "confirmBackup">;

/** Urges a backup while some reward would be lost with the browser's storage. */
export function BackupReminder({ watch }: Pick<Open, "watch">) {
  return watch.overview?.isBackedUp === false ? (
    <p class="notice">
      This browser may clear your wallet. <a href="#backup">Save a backup</a> to keep it safe.
    </p>
  ) : null;
}

/** The page for saving a backup. */
export function Backup({ wallet, watch }: Open) {
  async function done() {
    await watch.refresh();
    toSurveys();
  }
  return (
    <SavingBackup
      source={wallet.store}
      title="Save a backup"
      confirmation="I have it"
      onConfirmed={done}
      others={<Home />}
    >
      A browser can lose or clear what it stores.
    </SavingBackup>
  );
}

interface SavingProps {
  source: BackupSource;
  title: string;
  /** Why a backup is needed. */
  children: ComponentChildren;
  /** The label of the button by which the person says that they have the file. */
  confirmation: string;
  onConfirmed: () => unknown;
  /** The ways out, under the buttons. */
  others: ComponentChildren;
}

/** Offers the file, and then asks whether it arrived: a page can't tell if a download was saved. */
export function SavingBackup(props: SavingProps) {
  const { source, others } = props;
  const [offered, setOffered] = useState<BackupFile>();
  const { run, problem } = useAction();
  const save = () =>
    run(async () => {
      const backup = await source.backup();
      saveFile(FILE_NAME, backup.text);
      setOffered(backup);
    });
  const confirm = (backup: BackupFile) =>
    run(async () => {
      await source.confirmBackup(backup);
      await props.onConfirmed();
    });
  return offered ? (
    <Screen title="Do you have the file?">
      <p>Look in your downloads for {FILE_NAME}. Keep a copy off this device.</p>
      <Problem of={problem} />
      <Actions>
        <Button onClick={() => confirm(offered)}>{props.confirmation}</Button>
        <div class="row apart">
          <Button isQuiet onClick={save}>
            Save it again
          </Button>
        </div>
        {others}
      </Actions>
    </Screen>
  ) : (
    <Screen title={props.title}>
      <p>{props.children}</p>
      <p>
        A backup file brings back your details and your rewards, even later ones. It opens only with
        your passphrase. Anyone who has both can work out most of your answers.
      </p>
      <Problem of={problem} />
      <Actions>
        <Button onClick={save}>Save the file</Button>
        {others}
      </Actions>
    </Screen>
  );
}

/** The page for adding a backup to the wallet that is open. */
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

/** Asks for a backup file and its passphrase. */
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

/** Says what a backup held, and which limits now apply. */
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
          ["For one question", limits.question_limit.toFixed()],
          ["For your own answers", limits.response_limit.toFixed()],
          ["Fewest people", limits.least_crowd],
        ]}
      />
      <Actions>
        <Button onClick={onDone}>Continue</Button>
      </Actions>
    </Screen>
  );
}
