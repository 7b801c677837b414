/** All that a wallet stores, in the format of vdp_chain/wallet/records/state.py. */

import * as z from "zod/mini";
import { Decimal, sum } from "../../privacy/decimal.ts";
import { MAX_BUCKETS } from "../../privacy/mechanisms.ts";
import { formatOf } from "../../protocol/documents.ts";
import { ANY_RESPONSE, RESPONSE_1 } from "../../protocol/encoding/response.ts";
import {
  type Credential,
  commitmentTo,
  credentialShape,
  type IssuerRef,
  isSameIssuer,
  issuerRefShape,
} from "../../protocol/identity/credential.ts";
import {
  linkedTo,
  type Succession,
  successionMessage,
  successionShape,
} from "../../protocol/identity/succession.ts";
import { address, decimal, fieldElement, hash, id, natural } from "../../protocol/values.ts";

/** What a wallet starts with, and its owner can change. */
export const DEFAULTS = {
  leastCrowd: 20,
  budget: 20,
  questionLimit: 5,
  responseLimit: 100,
} as const;

export const epsilonShape = decimal.check(z.refine((value) => value.gte(0) && value.lte(1e6)));

/** A secret, and its credential once the issuer has sent one. */
const holdingShape1 = z.strictObject({
  issuer: issuerRefShape,
  secret: fieldElement,
  /** Of the invitation, so that asking again with one code doesn't make a second secret. */
  code_hash: z.string(),
  /** As it was at enrolment. The signature doesn't cover what the attributes mean. */
  schema_hash: hash,
  credential: z._default(z.nullable(credentialShape), null),
});

const holdingShape = z.extend(holdingShape1, {
  /** Where it enrolled by link, or is trying to. Only such a secret can get further credentials. */
  server: z.optional(z.string()),
  /** Those further credentials. A survey takes whichever its frozen list holds. */
  renewals: z.optional(z.array(credentialShape)),
});

const chargeShape = z.strictObject({ word: fieldElement, epsilon: epsilonShape });

/** One line of the privacy ledger: a survey for which a proof has left the wallet. */
const entryShape1 = z.strictObject({
  scope: fieldElement,
  contract: address,
  survey: id,
  issuer: issuerRefShape,
  /** Of the credential that answered. */
  commitment: fieldElement,
  /** For the signed questions. Only these count against the budget. */
  charges: z.array(chargeShape),
  /** Null for an answer that was made elsewhere with this credential, and found on chain. */
  response: z._default(z.nullable(RESPONSE_1), null),
});

const entryShape = z.extend(entryShape1, {
  response: z._default(z.nullable(ANY_RESPONSE), null),
  /** Of the self-reported answers together, if there are any. */
  reported_epsilon: z.optional(epsilonShape),
  /** Kept only while the response may need proving again. `closes_at` is the survey's deadline. */
  true_values: z.optional(
    z.strictObject({ values: z.array(natural.check(z.lt(MAX_BUCKETS))), closes_at: natural }),
  ),
  /** Which credential answered, for a secret that may have several. Unknown if found on chain. */
  serial: z.optional(natural),
});

const stateShape1 = z.strictObject({
  budget: z._default(epsilonShape, () => new Decimal(DEFAULTS.budget)),
  question_limit: z._default(epsilonShape, () => new Decimal(DEFAULTS.questionLimit)),
  holdings: z._default(z.array(holdingShape1), []),
  ledger: z._default(z.array(entryShape1), []),
});

export const stateShape = z.extend(stateShape1, {
  holdings: z._default(z.array(holdingShape), []),
  ledger: z._default(z.array(entryShape), []),
  /** Each is left out while it is the default, so that the wallet stays one of version 1. */
  response_limit: z.optional(epsilonShape),
  least_crowd: z.optional(natural),
  /** Those that it has checked and followed. */
  successions: z.optional(z.array(successionShape)),
});

export const STATE = formatOf<WalletState>("wallet", stateShape1, stateShape);

export type Holding = z.output<typeof holdingShape>;
export type Charge = z.output<typeof chargeShape>;
export type Entry = z.output<typeof entryShape>;
export type WalletState = z.output<typeof stateShape>;

export interface Limits {
  /** For each issuer's signed questions. */
  budget: Decimal;
  question: Decimal;
  /** For one response's self-reported answers together. */
  response: Decimal;
  /** The fewest people to hide among. */
  crowd: number;
}

export function limitsOf(state: WalletState): Limits {
  const response = state.response_limit ?? new Decimal(DEFAULTS.responseLimit);
  const crowd = state.least_crowd ?? DEFAULTS.leastCrowd;
  return { budget: state.budget, question: state.question_limit, response, crowd };
}

export function withLimits(
  state: WalletState,
  { budget, question, response, crowd }: Limits,
): WalletState {
  const response_limit = response.eq(DEFAULTS.responseLimit) ? undefined : response;
  const least_crowd = crowd === DEFAULTS.leastCrowd ? undefined : crowd;
  return { ...state, budget, question_limit: question, response_limit, least_crowd };
}

export function entryFor(state: WalletState, scope: bigint): Entry | undefined {
  return state.ledger.find((entry) => entry.scope === scope);
}

export function holdingFor(state: WalletState, commitment: bigint): Holding | undefined {
  return state.holdings.find((holding) => commitmentTo(holding.secret) === commitment);
}

export function credentialsOf({ credential, renewals = [] }: Holding): Credential[] {
  return credential ? [credential, ...renewals] : [];
}

/** This entry in the registry and those that successions join to it, oldest first. */
export function entriesOf({ successions = [] }: WalletState, issuer: IssuerRef): IssuerRef[] {
  const linked = linkedTo(issuer, successions).map(({ ref }) => ref);
  return [issuer, ...linked].sort((a, b) => a.id - b.id);
}

export function isAmong(issuer: IssuerRef, entries: readonly IssuerRef[]): boolean {
  return entries.some((entry) => isSameIssuer(entry, issuer));
}

export function holdingsOf(state: WalletState, issuer: IssuerRef): Holding[] {
  const entries = entriesOf(state, issuer);
  return state.holdings.filter((holding) => isAmong(holding.issuer, entries));
}

export function totalOf(charges: readonly Charge[]): Decimal {
  return sum(charges.map((charge) => charge.epsilon));
}

export function spentWith(state: WalletState, ...issuers: IssuerRef[]): Decimal {
  const entries = issuers.flatMap((issuer) => entriesOf(state, issuer));
  const paid = state.ledger.filter((entry) => isAmong(entry.issuer, entries));
  return totalOf(paid.flatMap((entry) => entry.charges));
}

export function withSuccessions(state: WalletState, steps: readonly Succession[]): WalletState {
  if (steps.length === 0) return state;
  const all = [...steps, ...(state.successions ?? [])];
  const byMessage = new Map(all.map((step) => [successionMessage(step), step]));
  return {
    ...state,
    successions: [...byMessage.values()].sort((a, b) => a.successor - b.successor),
  };
}

export function withEntry(state: WalletState, entry: Entry): WalletState {
  const others = state.ledger.filter((known) => known.scope !== entry.scope);
  return { ...state, ledger: [...others, entry] };
}

export function withHolding(state: WalletState, holding: Holding): WalletState {
  const others = state.holdings.filter((known) => known.secret !== holding.secret);
  return { ...state, holdings: [...others, holding] };
}
