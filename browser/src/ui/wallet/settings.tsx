/** What a wallet's owner can look at and change. */

import { Refusal } from "../../errors.ts";
import type { Membership } from "../../wallet/membership/memberships.ts";
import { epsilonShape } from "../../wallet/records/state.ts";
import { points, pointsLeft } from "../../wallet/review/review.ts";
import { toSurveys, useLoaded } from "../hooks.ts";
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
} from "../parts.tsx";
import { lockEverywhere } from "../tabs.ts";
import type { Open } from "../watch.ts";

const PAGES = [
  ["details", "Your details"],
  ["told", "What you have told"],
  ["backup", "Save a backup"],
  ["restore", "Restore a backup"],
  ["limits", "Privacy limits"],
  ["connection", "Connection"],
];
const LIMITS = [
  ["budget", "Points in total, for each organiser"],
  ["question_limit", "Points for one question"],
  ["response_limit", "Points for your own answers to one survey"],
  ["least_crowd", "Fewest people to hide among"],
] as const;

/** Links back to the settings menu. */
export function Back() {
  return (
    <a class="quiet" href="#settings">
      Back to settings
    </a>
  );
}

/** The page that links to each of the settings, and locks the wallet. */
export function Menu() {
  return (
    <Screen title="Settings">
      <ul class="cards">
        {PAGES.map(([page, name]) => (
          <li key={page} class="linked">
            <a href={`#${page}`}>{name}</a>
          </li>
        ))}
      </ul>
      <Actions>
        <Home />
        <Button isQuiet onClick={lockEverywhere}>
          Lock this wallet
        </Button>
      </Actions>
    </Screen>
  );
}

/** The page that shows each membership's details, lifetime and spent privacy points. */
export function Memberships({ watch: { overview, problem } }: Open) {
  return (
    <Screen title="Your details">
      <Problem of={problem} />
      {!overview && !problem && <Waiting>Reading…</Waiting>}
      {overview?.memberships.length === 0 && <p>You haven’t joined an organiser here.</p>}
      {overview?.memberships.map((membership, place) => {
        const { issuerName, details, spent, budget } = membership;
        return (
          <section key={place}>
            <h2>
              <Theirs text={issuerName} />
            </h2>
            <p>{lifetimeOf(membership)}</p>
            <DetailList details={details} />
            <p>
              You have spent {points(spent)} of your {budget.toFixed()} privacy points here, and
              have {pointsLeft(budget.minus(spent))} left. <a href="#history">See on what</a>, or{" "}
              <a href="#limits">change the total</a>.
            </p>
          </section>
        );
      })}
      <Actions>
        <Back />
      </Actions>
    </Screen>
  );
}

function lifetimeOf({ validity, expires, news }: Membership): string {
  if (news && !(news instanceof Refusal)) return "The organiser has newer details for you.";
  if (validity === "revoked") return "The organiser has ended this membership.";
  return `This membership ${validity === "expired" ? "ended on" : "lasts until"} ${expires}.`;
}

/** The page for changing the wallet's privacy limits. */
export function LimitsPage({ wallet, watch }: Open) {
  const { value: contents, problem } = useLoaded(() => wallet.store.read());
  async function save(text: (name: string) => string) {
    const [budget, question_limit, response_limit, crowd] = LIMITS.map(([name]) => {
      const typed = text(name).trim();
      return epsilonShape.safeParse(typed.replace(/,(?=\d{1,2}$)/, ".")).data;
    });
    if (!budget || !question_limit || !response_limit || !crowd?.isInteger()) {
      const message = "Use numbers from 0 to 1000000, and a whole number of people.";
      throw new Refusal("invalid-budget", message);
    }
    const limits = { budget, question_limit, response_limit, least_crowd: crowd.toNumber() };
    await wallet.store.change(({ state }) => ({ state: { ...state, ...limits } }));
    await watch.refresh();
    toSurveys();
  }
  return (
    <Screen title="Privacy limits">
      <p>Your wallet refuses any survey that goes past these. Fewer points mean more privacy.</p>
      <Problem of={problem} />
      {contents && (
        <Form submit="Save" busy="Saving…" onSubmit={save} others={<Back />}>
          {LIMITS.map(([name, label]) => {
            const value = contents.state[name].toFixed();
            return <Field key={name} label={label} name={name} kind="decimal" value={value} />;
          })}
        </Form>
      )}
      <p class="aside">For specialists: a point is one unit of ε in local differential privacy.</p>
    </Screen>
  );
}

/** The page for choosing another node or relayer. */
export function ConnectionPage({ wallet, onDone = toSurveys }: Open & { onDone?: () => unknown }) {
  const { value: contents, problem } = useLoaded(() => wallet.store.read());
  async function save(text: (name: string) => string) {
    await wallet.connection.change(text("rpc").trim() || null, text("relayer").trim() || null);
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
