/**
 * Reads an issuer's surveys, and brings the ledger up to date with them.
 *
 * What is asked of the node or the server depends on the issuer and the chain, and never on a credential: not on
 * its serial, its values, its nullifiers, whether it may answer or when its response is counted.
 */

import type { Chain } from "../chain/chain.ts";
import { type Deployment, tagOf } from "../chain/deployment.ts";
import type { Moment } from "../chain/node.ts";
import type { Issuer } from "../chain/registry.ts";
import { at } from "../errors.ts";
import type { Opening } from "../protocol/encoding/scope.ts";
import { nullifierOf } from "../protocol/encoding/statement.ts";
import { commitmentTo } from "../protocol/identity/credential.ts";
import { reportedEpsilonOf } from "../protocol/questions/reported_question.ts";
import { type LiveSurvey, publishesOwnAnswers, totalEpsilonOf } from "../protocol/survey/survey.ts";
import type { View } from "./connection.ts";
import { isDisowned } from "./membership/following.ts";
import { isCopy, type Notes, withItem } from "./records/notes.ts";
import { type Searched, statusOf } from "./records/search.ts";
import { type Entry, entryFor, type Holding, holdingsOf, withEntry } from "./records/state.ts";
import type { Contents } from "./records/store.ts";
import { withoutTrueValues } from "./records/true_values.ts";
import { chargesFor, type Facts } from "./review/review.ts";

/** An ended survey's opening is fetched with its neighbours', so that nobody can tell which matters. */
const OPENINGS_TOGETHER = 32;

/** What the chain says of one survey, and of this wallet's response to it. */
export interface Finding extends Facts {
  /** Whose nullifier the chain has counted. */
  answeredBy: Holding | undefined;
  isFinal: boolean;
}

/** The open surveys and those that the wallet has answered. Null for one that can't be read. */
export async function surveysOf(view: View, issuer: Issuer, contents: Contents, moment: Moment) {
  const findings: (Finding | null)[] = [];
  const ended: bigint[] = [];
  for (const deployment of view.chain.deployments) {
    const listed = await deployment.lists.listed(issuer, moment.head);
    const holdings = holdingsOf(contents.state, issuer.ref);
    const all = await view.search.of(deployment, listed, holdings, moment);
    const isOpen = (each: Searched) => statusOf(each, moment.now) === "open";
    const isShown = (each: Searched) =>
      isOpen(each) || each.own || entryFor(contents.state, each.scope);

    const group = (place: number) => Math.floor(place / OPENINGS_TOGETHER);
    const telling = new Set(
      all.flatMap((each, place) =>
        isShown(each) && !isOpen(each) && !deployment.hasOpening(each) ? [group(place)] : [],
      ),
    );
    await fetchTogether(
      deployment,
      all.filter((_, place) => telling.has(group(place))),
      moment,
    );
    const wanted = all.filter(isShown);
    const openings = await deployment.openings(wanted, moment.head);
    for (const [place, each] of wanted.entries()) {
      const opening = at(openings, place);
      // On protocol 1, the list has every survey under this key, whichever issuer registered it.
      if (opening.terms.issuerId === BigInt(issuer.ref.id)) {
        findings.push(await examine(view.chain, opening, each, issuer, contents, moment));
      }
    }
    for (const each of all) {
      if (!isShown(each)) deployment.forgetOpening(each);
      if (!isOpen(each)) ended.push(each.scope);
    }
  }
  return { findings, ended };
}

/**
 * Fetches a whole group's openings and tokens, and keeps all or none. A request that left one out
 * would show the server which survey the wallet has answered.
 */
async function fetchTogether(deployment: Deployment, group: readonly Searched[], { head }: Moment) {
  const forget = () => {
    for (const each of group) deployment.forgetOpening(each);
  };
  forget();
  try {
    for (const { terms } of await deployment.openings(group, head))
      await deployment.currency(terms.token);
  } catch (error) {
    forget();
    throw error;
  }
}

/** Skips all responses so far. Only before the wallet has a secret for the issuer, so none is its own. */
export async function startFromNow({ chain, search }: View, issuer: Issuer, moment: Moment) {
  for (const deployment of chain.deployments) {
    const listed = await deployment.lists.listed(issuer, moment.head);
    await search.of(deployment, listed, [], moment);
  }
}

async function examine(
  chain: Chain,
  opening: Opening,
  searched: Searched,
  issuer: Issuer,
  { state, notes }: Contents,
  { head, now }: Moment,
): Promise<Finding | null> {
  const deployment = chain.deploymentOf(opening);
  const asked = await deployment.survey(opening, issuer.schema, statusOf(searched, now) === "open");
  if (!asked) return null;
  const { scope, own, responses, maxResponses, closesAt } = searched;
  const survey: LiveSurvey = {
    ...asked,
    status: statusOf(searched, now),
    responses,
    maxResponses,
    closesAt,
    now,
  };
  const isOpen = survey.status === "open";
  const isOwn = ({ secret }: Holding) => tagOf(nullifierOf(secret, scope)) === own?.tag;
  const answeredBy = own ? holdingsOf(state, issuer.ref).find(isOwn) : undefined;
  // Looking the payment up would single it out, so it is taken to be as the wallet asked.
  const asSent = {
    recipient: entryFor(state, scope)?.response?.recipient ?? null,
    transaction: null,
  };
  const status = isOpen ? await chain.registry.statusList(issuer, head, opening) : null;
  return {
    survey,
    issuer,
    status,
    isDisowned: !!status && (await isDisowned(chain.registry, head, state, issuer.ref, status)),
    receipt: answeredBy ? (notes.outcomes[`${scope}`] ?? asSent) : null,
    isCopy: isCopy(notes),
    isDemo: chain.isDemo,
    proofObstacle: deployment.proofObstacle,
    answeredBy,
    isFinal: own !== null && own.position < searched.final,
  };
}

/** Charges for answers that a copy of this wallet made, and erases what can't be needed again. */
export function caughtUp(
  before: Contents,
  findings: readonly Finding[],
  ended: readonly bigint[],
  { now }: Moment,
) {
  let { state, notes } = before;
  for (const { survey, answeredBy } of findings) {
    const { scope } = survey.opening;
    if (answeredBy && !entryFor(state, scope)) {
      const charges = chargesFor(state, answeredBy, survey);
      state = withEntry(state, { ...entryOf(survey, answeredBy), charges, response: null });
    }
    // A reorg can undo a payment.
    if (!answeredBy && notes.outcomes[`${scope}`]) {
      notes = { ...notes, outcomes: withItem(notes.outcomes, scope, undefined) };
    }
  }

  /** Whether its response is final, or the survey has ended. `closesAt` is for one out of sight. */
  function isSettled(scope: bigint, closesAt: number): boolean {
    const found = findings.find(({ survey }) => survey.opening.scope === scope);
    return ended.includes(scope) || (found ? found.isFinal : now >= closesAt);
  }
  notes = withoutDrafts(
    notes,
    (scope, closesAt) => entryFor(state, scope) !== undefined || isSettled(scope, closesAt),
  );
  state = withoutTrueValues(state, isSettled);
  return state === before.state && notes === before.notes ? before : { state, notes };
}

function withoutDrafts(notes: Notes, isOver: (scope: bigint, closesAt: number) => boolean): Notes {
  const all = Object.entries(notes.drafts);
  const kept = all.filter(([scope, draft]) => !isOver(BigInt(scope), draft.closes_at));
  return kept.length === all.length ? notes : { ...notes, drafts: Object.fromEntries(kept) };
}

/** Starts the ledger's entry for a survey, without its charges or its response. */
export function entryOf(survey: LiveSurvey, holding: Holding): Omit<Entry, "charges" | "response"> {
  const { scope, contract } = survey.opening;
  return {
    scope,
    contract,
    survey: survey.id,
    issuer: holding.issuer,
    commitment: commitmentTo(holding.secret),
    reported_epsilon: publishesOwnAnswers(survey) ? reportedEpsilonOf(survey.reported) : undefined,
    sealed_epsilon: survey.seal ? totalEpsilonOf(survey) : undefined,
  };
}
