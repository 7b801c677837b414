/** All that a wallet stores, in the format of vdp_chain/wallet/records/state.py. */

import * as z from "zod/mini";
import { Decimal, sum } from "../../privacy/decimal.ts";
import { MAX_BUCKETS } from "../../privacy/mechanisms.ts";
import { formatOf, writeDocument } from "../../protocol/documents.ts";
import { ANY_RESPONSE } from "../../protocol/encoding/response.ts";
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
const holdingShape = z.strictObject({
  issuer: issuerRefShape,
  secret: fieldElement,
  /** The invitation's hash, so that asking again with one code doesn't make a second secret. */
  code_hash: z.string(),
  /** The schema's hash at enrolment. The signature doesn't cover what the attributes mean. */
  schema_hash: hash,
  credential: z._default(z.nullable(credentialShape), null),
  /** Where it enrolled by link, or is trying to. Only such a secret can get further credentials. */
  server: z.optional(z.string()),
  /** The credentials after the first. A survey takes whichever its frozen list holds. */
  renewals: z.optional(z.array(credentialShape)),
});

const chargeShape = z.strictObject({ word: fieldElement, epsilon: epsilonShape });

/** One line of the privacy ledger: a survey for which a proof has left the wallet. */
const entryShape = z.strictObject({
  scope: fieldElement,
  contract: address,
  survey: id,
  issuer: issuerRefShape,
  /** The commitment in the credential that answered. */
  commitment: fieldElement,
  /** A charge for each of a public survey's signed questions. Only these count against the budget. */
  charges: z.array(chargeShape),
  /** The kept response. Null for one that a copy of the wallet made, and that was found on chain. */
  response: z._default(z.nullable(ANY_RESPONSE), null),
  /** The ε of a public survey's self-reported answers together, if there are any. */
  reported_epsilon: z.optional(epsilonShape),
  /** The ε of all of a sealed survey's answers together. Such an entry has no other charge. */
  sealed_epsilon: z.optional(epsilonShape),
  /** The true answers, kept while the response may need proving again, and the survey's deadline. */
  true_values: z.optional(
    z.strictObject({ values: z.array(natural.check(z.lt(MAX_BUCKETS))), closes_at: natural }),
  ),
  /** Which credential answered, for a secret that may have several. Unknown if found on chain. */
  serial: z.optional(natural),
});

export const stateShape = z.strictObject({
  /** The most ε for all of one issuer's signed questions. */
  budget: z._default(epsilonShape, () => new Decimal(DEFAULTS.budget)),
  question_limit: z._default(epsilonShape, () => new Decimal(DEFAULTS.questionLimit)),
  /** The most ε for one response's self-reported answers together. */
  response_limit: z._default(epsilonShape, () => new Decimal(DEFAULTS.responseLimit)),
  /** The fewest people to hide among. */
  least_crowd: z._default(natural, DEFAULTS.leastCrowd),
  holdings: z._default(z.array(holdingShape), []),
  ledger: z._default(z.array(entryShape), []),
  /** The successions that the wallet has checked and followed. */
  successions: z._default(z.array(successionShape), []),
});

// Each later version only added keys that may be left out, so one shape reads them all.
export const STATE = formatOf("wallet", stateShape, stateShape, stateShape);

export type Holding = z.output<typeof holdingShape>;
export type Charge = z.output<typeof chargeShape>;
export type Entry = z.output<typeof entryShape>;
export type WalletState = z.output<typeof stateShape>;
export type Limits = Pick<
  WalletState,
  "budget" | "question_limit" | "response_limit" | "least_crowd"
>;

/** Writes a wallet's file. Only a sealed answer needs version 3, which earlier releases can't open. */
export function stateFile(state: WalletState): string {
  const hasSealed = state.ledger.some((entry) => entry.sealed_epsilon !== undefined);
  return writeDocument(STATE, state, hasSealed ? 3 : 2);
}

/** Finds the ledger's entry for the survey with this scope. */
export function entryFor(state: WalletState, scope: bigint): Entry | undefined {
  return state.ledger.find((entry) => entry.scope === scope);
}

/** Finds the secret behind a commitment, with its credentials. */
export function holdingFor(state: WalletState, commitment: bigint): Holding | undefined {
  return state.holdings.find((holding) => commitmentTo(holding.secret) === commitment);
}

/** Lists a secret's first credential, and then its renewals. */
export function credentialsOf({ credential, renewals = [] }: Holding): Credential[] {
  return credential ? [credential, ...renewals] : [];
}

/** This entry in the registry and those that successions join to it, oldest first. */
export function entriesOf({ successions }: WalletState, issuer: IssuerRef): IssuerRef[] {
  const linked = linkedTo(issuer, successions).map(({ ref }) => ref);
  return [issuer, ...linked].sort((a, b) => a.id - b.id);
}

/** Whether an issuer's entry is one of these. */
export function isAmong(issuer: IssuerRef, entries: readonly IssuerRef[]): boolean {
  return entries.some((entry) => isSameIssuer(entry, issuer));
}

/** Lists the secrets for this entry in the registry, and for those that successions join to it. */
export function holdingsOf(state: WalletState, issuer: IssuerRef): Holding[] {
  const entries = entriesOf(state, issuer);
  return state.holdings.filter((holding) => isAmong(holding.issuer, entries));
}

/** Adds up the ε of these charges. */
export function totalOf(charges: readonly Charge[]): Decimal {
  return sum(charges.map((charge) => charge.epsilon));
}

/** Adds up the ε that was charged for these issuers, under any of their entries. */
export function spentWith(state: WalletState, ...issuers: IssuerRef[]): Decimal {
  const entries = issuers.flatMap((issuer) => entriesOf(state, issuer));
  const paid = state.ledger.filter((entry) => isAmong(entry.issuer, entries));
  return totalOf(paid.flatMap((entry) => entry.charges));
}

/** Copies the state with these successions too, each only once. */
export function withSuccessions(state: WalletState, steps: readonly Succession[]): WalletState {
  const all = [...steps, ...state.successions];
  const byMessage = new Map(all.map((step) => [successionMessage(step), step]));
  return {
    ...state,
    successions: [...byMessage.values()].sort((a, b) => a.successor - b.successor),
  };
}

/** Copies the state with this entry, in place of any other for its survey. */
export function withEntry(state: WalletState, entry: Entry): WalletState {
  const others = state.ledger.filter((known) => known.scope !== entry.scope);
  return { ...state, ledger: [...others, entry] };
}

/** Copies the state with this holding, in place of any other for its secret. */
export function withHolding(state: WalletState, holding: Holding): WalletState {
  const others = state.holdings.filter((known) => known.secret !== holding.secret);
  return { ...state, holdings: [...others, holding] };
}
