/**
 * Reads all of an issuer's surveys, and brings the ledger up to date with them.
 *
 * What is asked of the node depends on the issuer and the chain, and never on a credential: not on
 * its serial, its values, its nullifiers or whether it may answer.
 */

import type { Chain } from "../chain/chain.ts";
import type { Payment } from "../chain/deployment.ts";
import type { Moment } from "../chain/node.ts";
import type { Issuer } from "../chain/registry.ts";
import { Refusal } from "../errors.ts";
import { commitmentTo } from "../protocol/credential.ts";
import { reportedEpsilonOf } from "../protocol/reported_question.ts";
import type { Opening } from "../protocol/scope.ts";
import { nullifierOf } from "../protocol/statement.ts";
import type { LiveSurvey } from "../protocol/survey.ts";
import { type Notes, withItem } from "./notes.ts";
import { chargesFor, type Facts } from "./review.ts";
import { type Entry, entryFor, type Holding, holdingsOf, withEntry } from "./state.ts";
import type { Contents } from "./store.ts";
import { withoutTrueValues } from "./true_values.ts";

const SURVEYS_AT_ONCE = 6;

export interface Finding extends Facts {
  /** Whose nullifier the chain has counted, if the responses were read just now. */
  answeredBy: Holding | undefined;
  payment: Payment | undefined;
}

/** Null in the place of one that can't be read. */
export async function surveysOf(
  chain: Chain,
  issuer: Issuer,
  openings: readonly Opening[],
  moment: Moment,
): Promise<(LiveSurvey | null)[]> {
  const own = openings.filter(({ terms }) => terms.issuerId === BigInt(issuer.ref.id));
  const found = [];
  for (let start = 0; start < own.length; start += SURVEYS_AT_ONCE) {
    const some = own.slice(start, start + SURVEYS_AT_ONCE);
    found.push(
      ...(await Promise.all(
        some.map((each) => chain.deploymentOf(each).survey(each, issuer.schema, moment)),
      )),
    );
  }
  return found;
}

export async function examine(
  chain: Chain,
  survey: LiveSurvey,
  issuer: Issuer,
  { state, notes }: Contents,
  { head }: Moment,
): Promise<Finding> {
  const { scope, publication } = survey.opening;
  const isOpen = survey.status === "open";
  const outcome = notes.outcomes[`${scope}`];
  if (!isOpen && outcome !== undefined) {
    const unread = { answeredBy: undefined, payment: undefined };
    return { survey, issuer, status: null, receipt: outcome, ...unread };
  }
  const status = isOpen ? await chain.registry.statusList(survey.issuer, publication, head) : null;
  const payments = await chain.deploymentOf(survey.opening).payments(survey, head);
  const paid = (holding: Holding) => payments.get(nullifierOf(holding.secret, scope));
  const answeredBy = holdingsOf(state, issuer.ref).find(paid);
  const payment = answeredBy && paid(answeredBy);
  const receipt = payment && { recipient: payment.recipient, transaction: payment.transaction };
  return { survey, issuer, status, receipt: receipt ?? null, answeredBy, payment };
}

/** Throws if a reorg has put another survey in its place. */
export async function examineAgain(chain: Chain, { opening }: LiveSurvey, contents: Contents) {
  const moment = await chain.moment();
  const deployment = chain.deploymentOf(opening);
  const isThere = (await deployment.openings(moment.head)).some(
    (each) => each.scope === opening.scope,
  );
  const issuer =
    isThere && (await chain.registry.issuer(Number(opening.terms.issuerId), moment.head));
  const survey = issuer && (await deployment.survey(opening, issuer.schema, moment));
  if (!survey) {
    throw new Refusal("survey-changed", "This is no longer the survey that you looked at.");
  }
  return examine(chain, survey, issuer, contents, moment);
}

/**
 * Charges for answers that a copy of this wallet made, notes the surveys that have ended, and
 * erases the true values and drafts that can't be needed again.
 */
export function caughtUp(before: Contents, findings: readonly Finding[], moment: Moment) {
  let { state, notes } = before;
  for (const { survey, answeredBy, receipt } of findings) {
    const { scope } = survey.opening;
    if (answeredBy && !entryFor(state, scope)) {
      const charges = chargesFor(state, answeredBy, survey);
      state = withEntry(state, {
        ...entryOf(survey, answeredBy),
        charges,
        response: null,
      });
    }
    // A reorg can open a survey again.
    const outcome = survey.status === "open" ? undefined : receipt;
    if (JSON.stringify(notes.outcomes[`${scope}`]) !== JSON.stringify(outcome)) {
      notes = { ...notes, outcomes: withItem(notes.outcomes, scope, outcome) };
    }
  }
  notes = withoutDrafts(
    notes,
    (scope, closesAt) =>
      entryFor(state, scope) !== undefined || isSettled(scope, closesAt, findings, moment),
  );
  state = withoutTrueValues(state, (scope, closesAt) =>
    isSettled(scope, closesAt, findings, moment),
  );
  return state === before.state && notes === before.notes ? before : { state, notes };
}

function withoutDrafts(notes: Notes, isOver: (scope: bigint, closesAt: number) => boolean): Notes {
  const all = Object.entries(notes.drafts);
  const kept = all.filter(([scope, draft]) => !isOver(BigInt(scope), draft.closes_at));
  return kept.length === all.length ? notes : { ...notes, drafts: Object.fromEntries(kept) };
}

/** Whether its response is final, or the survey has ended. `closesAt` is for one out of sight. */
function isSettled(scope: bigint, closesAt: number, findings: readonly Finding[], moment: Moment) {
  const found = findings.find(({ survey }) => survey.opening.scope === scope);
  if (!found) return moment.now >= closesAt;
  const isFinal = found.payment !== undefined && found.payment.block <= (moment.finalized ?? -1);
  return isFinal || found.survey.status !== "open";
}

export function entryOf(survey: LiveSurvey, holding: Holding): Omit<Entry, "charges" | "response"> {
  const { scope, contract } = survey.opening;
  return {
    scope,
    contract,
    survey: survey.id,
    issuer: holding.issuer,
    commitment: commitmentTo(holding.secret),
    reported_epsilon: survey.reported.length ? reportedEpsilonOf(survey.reported) : undefined,
  };
}
