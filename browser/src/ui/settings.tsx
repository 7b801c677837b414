/** What a wallet's owner can look at and change. */

import { useEffect, useState } from "preact/hooks";
import { Refusal } from "../errors.ts";
import { points } from "../wallet/review.ts";
import { epsilonShape } from "../wallet/state.ts";
import type { Contents } from "../wallet/store.ts";
import type { Wallet } from "../wallet/wallet.ts";
import { Restore } from "./entrance.tsx";
import { saveFile, useAction, useRepeated } from "./hooks.ts";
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
  Waiting,
} from "./parts.tsx";

const DETAILS_REFRESH_MS = 20_000;

interface Props {
  wallet: Wallet;
}

const toSurveys = () => location.assign("#surveys");

function Back() {
  return (
    <a class="quiet" href="#settings">
      Back to settings
    </a>
  );
}

export function Menu() {
  const pages = [
    ["details", "Your details", "What each organiser has confirmed, and the points you have left."],
    ["backup", "Save a backup", "One locked file with your details and rewards."],
    ["restore", "Restore a backup", "Add what is in a backup file to this wallet."],
    ["limits", "Privacy limits", "How much surveys may learn about you."],
    ["connection", "Connection", "Whom this wallet talks to."],
  ];
  return (
    <Screen title="Settings">
      <ul class="cards">
        {pages.map(([page, name, purpose]) => (
          <li key={page} class="linked">
            <h2>
              <a href={`#${page}`}>{name}</a>
            </h2>
            <p class="aside">{purpose}</p>
          </li>
        ))}
      </ul>
      <Actions>
        <Home />
        <Button isQuiet onClick={() => location.reload()}>
          Lock this wallet
        </Button>
      </Actions>
    </Screen>
  );
}

export function Memberships({ wallet }: Props) {
  const { value, problem } = useRepeated(() => wallet.overview(), DETAILS_REFRESH_MS);
  return (
    <Screen title="Your details">
      <Problem of={problem} />
      {!value && !problem && <Waiting>Reading…</Waiting>}
      {value?.memberships.length === 0 && <p>You haven’t joined an organiser here.</p>}
      {value?.memberships.map(({ issuerName, details, expires, budgetLeft }) => (
        <section key={issuerName}>
          <h2>
            <Theirs text={issuerName} />
          </h2>
          <p>
            You have {points(budgetLeft)} privacy points left here. These details last until{" "}
            {expires}.
          </p>
          <DetailList details={details} />
        </section>
      ))}
      <Actions>
        <Back />
      </Actions>
    </Screen>
  );
}

export function Backup({ wallet }: Props) {
  const [isSaved, setSaved] = useState(false);
  async function save() {
    saveFile("survey-wallet-backup.json", await wallet.store.backup());
    setSaved(true);
  }
  return (
    <Screen title="Save a backup">
      <p>
        A browser can lose or clear what it stores. This file brings back your details and your
        rewards, even later ones. It is locked with your passphrase.
      </p>
      <Form submit="Save the file" busy="Saving…" onSubmit={save} others={<Home />}>
        <div role="status">
          {isSaved && <p class="notice">It is in your downloads. Keep a copy off this device.</p>}
        </div>
      </Form>
    </Screen>
  );
}

export function Merge({ wallet }: Props) {
  const merge = (file: Blob, passphrase: string) =>
    wallet.store.merge(file, passphrase).then(toSurveys);
  return <Restore onChosen={merge} back={<Back />} />;
}

export function Limits({ wallet }: Props) {
  const { contents, problem } = useContents(wallet);
  async function save(text: (name: string) => string) {
    const [budget, question_limit, crowd] = ["budget", "question", "crowd"].map(
      (name) =>
        epsilonShape.safeParse(
          text(name)
            .trim()
            .replace(/,(?=\d{1,2}$)/, "."),
        ).data,
    );
    if (!budget || !question_limit || !crowd?.isInteger()) {
      const message = "Use numbers from 0 to 1000000, and a whole number of people.";
      throw new Refusal("invalid-budget", message);
    }
    await wallet.store.change(({ state, notes }) => ({
      state: { ...state, budget, question_limit },
      notes: { ...notes, least_crowd: crowd.toNumber() },
    }));
    toSurveys();
  }
  return (
    <Screen title="Privacy limits">
      <p>Your wallet refuses any survey that goes past these. Fewer points mean more privacy.</p>
      <Problem of={problem} />
      {contents && (
        <Form submit="Save" busy="Saving…" onSubmit={save} others={<Back />}>
          <Field
            label="Points in total, for each organiser"
            name="budget"
            kind="decimal"
            value={contents.state.budget.toFixed()}
          />
          <Field
            label="Points for one question"
            name="question"
            kind="decimal"
            value={contents.state.question_limit.toFixed()}
          />
          <Field
            label="Fewest people to hide among"
            name="crowd"
            kind="decimal"
            value={`${contents.notes.least_crowd}`}
          />
        </Form>
      )}
      <p class="aside">For specialists: a point is one unit of ε in local differential privacy.</p>
    </Screen>
  );
}

export function Connection({ wallet, onDone = toSurveys }: Props & { onDone?: () => unknown }) {
  const { contents, problem } = useContents(wallet);
  async function save(text: (name: string) => string) {
    await wallet.connectThrough(text("rpc").trim() || null, text("relayer").trim() || null);
    onDone();
  }
  const usual = (url: string) => `Leave it empty to use ${new URL(url).host}.`;
  const cancel = (
    <Button isQuiet onClick={onDone}>
      Cancel
    </Button>
  );
  return (
    <Screen title="Connection">
      <p>Most people never change these. Each can see your internet address.</p>
      <Problem of={problem} />
      {contents && (
        <Form submit="Save" busy="Trying them…" onSubmit={save} others={cancel}>
          <Field
            label="Network connection"
            name="rpc"
            hint={`The Ethereum node that surveys are read from. ${usual(wallet.settings.rpc)}`}
            value={contents.notes.rpc ?? ""}
            isOptional
          />
          <Field
            label="Delivery service"
            name="relayer"
            hint={`The relayer that hands in your answers. ${usual(wallet.settings.server)}`}
            value={contents.notes.relayer ?? ""}
            isOptional
          />
        </Form>
      )}
    </Screen>
  );
}

function useContents(wallet: Wallet) {
  const [contents, setContents] = useState<Contents>();
  const { run, problem } = useAction();
  useEffect(() => void run(async () => setContents(await wallet.store.read())), []);
  return { contents, problem };
}
