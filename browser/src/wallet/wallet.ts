/** A holder's wallet, unlocked. It knows nothing of screens. */

import { type Address, zeroAddress } from "viem";
import { Chain } from "../chain/chain.ts";
import { checkedUrl } from "../chain/http.ts";
import type { Moment } from "../chain/node.ts";
import type { Issuer } from "../chain/registry.ts";
import { balanceIn } from "../chain/tokens.ts";
import { Refusal } from "../errors.ts";
import type { Decimal } from "../privacy/decimal.ts";
import { type Credential, isSameIssuer } from "../protocol/credential.ts";
import { writeDocument } from "../protocol/documents.ts";
import { RESPONSE, type SurveyResponse } from "../protocol/statement.ts";
import type { LiveSurvey } from "../protocol/survey.ts";
import { dateOf, SECONDS_A_DAY } from "../protocol/values.ts";
import { type Progress, Prover } from "../proving/prover.ts";
import type { Settings } from "../settings.ts";
import { type Details, detailsOf, enrol, type Invitation } from "./enrolment.ts";
import { caughtUp, entryOf, examine, type Finding, surveysOf } from "./overview.ts";
import { type Move, makeMove, payoutAccount, planMove } from "./payouts.ts";
import { Relayer } from "./relayer.ts";
import { assess, type Consent, membersOf, type Review } from "./review.ts";
import { type Standing, standingOf } from "./standing.ts";
import { budgetLeft, entryFor, holdingFor, holdingsOf, withEntry } from "./state.ts";
import type { Contents, Store } from "./store.ts";
import { valuesGone, valuesToProve } from "./true_values.ts";

export interface Membership {
  issuerName: string;
  standing: Standing;
  expires: string;
  details: Details;
  budgetLeft: Decimal;
}

export interface Overview {
  memberships: Membership[];
  /** The open surveys, and the ended ones that this wallet answered. The newest is first. */
  reviews: Review[];
  unreadable: number;
  isBackedUp: boolean;
}

export interface Choices {
  accept: readonly Consent[];
  /** The true value for each self-reported slot. */
  values: readonly number[] | null;
  /** Without it, the reward goes to a fresh address whose key the wallet can derive. */
  to?: Address | undefined;
  /** The relayer that the person was told of; null to make a file for anyone to send. */
  route: string | null;
}

export interface Reward {
  /** What the address holds now; null if it is one that the holder chose, not the wallet's. */
  balance: bigint | null;
  /** A payment that failed, and waits for `withdraw`. */
  credit: bigint;
}

export class Wallet {
  readonly store: Store;
  readonly settings: Settings;
  readonly #prover: Prover;
  #connected: { url: string; chain: Chain } | undefined;
  /** The usual relayer, and its terms: none if it refused to state any, unknown if out of reach. */
  #usual: { url: string; relayer: Relayer | "none" | "unknown" } | undefined;

  constructor(store: Store, settings: Settings) {
    this.store = store;
    this.settings = settings;
    this.#prover = new Prover(settings.deployments[0]);
  }

  async join({ issuer: id, code }: Invitation): Promise<{ issuerName: string; details: Details }> {
    const before = await this.store.read();
    const chain = await this.#chain(before);
    const moment = await chain.moment();
    const issuer = await chain.registry.issuer(id, moment.head);
    if (!issuer) throw new Refusal("unknown-issuer", "This invitation names no known organiser.");

    if (holdingsOf(before.state, issuer.ref).length === 0) {
      // A secret that isn't made yet has answered nothing, so those responses need never be read.
      const surveys = await surveysOf(chain, issuer, await chain.openings(moment.head), moment);
      const ended = surveys.filter((survey) => survey && survey.status !== "open");
      const settled = Object.fromEntries(ended.map((survey) => [`${survey?.opening.scope}`, null]));
      await this.store.change(({ state, notes }) =>
        holdingsOf(state, issuer.ref).length
          ? {}
          : { notes: { ...notes, settled: { ...settled, ...notes.settled } } },
      );
    }
    const credential = await enrol(this.store, this.settings.server, issuer, code);
    return { issuerName: issuer.schema.name, details: detailsOf(credential, issuer.schema) };
  }

  /** All that reviewing any survey needs, so that looking at one makes no request of its own. */
  async overview(): Promise<Overview> {
    // For everyone alike: a download that only eligible people made would give them away.
    this.#prover.prepare();
    const before = await this.store.read();
    const chain = await this.#chain(before);
    await this.#learnUsualRelayer(before);
    const moment = await chain.moment();
    const openings = await chain.openings(moment.head);

    const findings: Finding[] = [];
    const joined: { issuer: Issuer; credential: Credential; standing: Standing }[] = [];
    let unreadable = 0;
    for (const id of issuerIds(before, chain)) {
      const issuer = await chain.registry.issuer(id, moment.head);
      const newest = issuer && membersOf(before.state, issuer).sort(bySerial).pop();
      if (!issuer || !newest) continue;
      const status = await chain.registry.statusList(id, issuer.publications, moment.head);
      const { credential } = newest;
      const today = Math.floor(moment.now / SECONDS_A_DAY);
      joined.push({ issuer, credential, standing: standingOf(credential, status, today) });
      for (const survey of await surveysOf(chain, issuer, openings, moment)) {
        if (survey) findings.push(await examine(chain, survey, issuer, before, moment));
        else unreadable++;
      }
    }

    const { state, notes } = await this.#catchUp(before, findings, moment);
    return {
      memberships: joined.map(({ issuer, credential, standing }) => ({
        issuerName: issuer.schema.name,
        standing,
        expires: dateOf(credential.expiry_day),
        details: detailsOf(credential, issuer.schema),
        budgetLeft: budgetLeft(state, issuer.ref),
      })),
      reviews: findings
        .filter(({ survey }) => survey.status === "open" || entryFor(state, survey.opening.scope))
        .map((finding) => assess(finding, state, notes.least_crowd).review)
        .sort((a, b) => b.survey.id - a.survey.id),
      unreadable,
      isBackedUp: notes.is_backed_up,
    };
  }

  /** Gets ready to prove, while the person reads. */
  warmUp(): void {
    this.#prover.warmUp();
  }

  /** How a survey that was reviewed stands now. */
  async refreshed({ survey }: Review): Promise<Review> {
    const contents = await this.store.read();
    const finding = await this.#examined(survey, contents);
    return assess(finding, contents.state, contents.notes.least_crowd).review;
  }

  /** The relayer for a survey. One that the surveyor names comes last, and isn't contacted yet. */
  route({ survey }: Review): string | null {
    if (!this.#usual) return null;
    const { url, relayer } = this.#usual;
    if (relayer === "unknown" || (relayer !== "none" && relayer.takes(survey))) return url;
    try {
      return checkedUrl(survey.relayerUrl ?? "");
    } catch {
      return null;
    }
  }

  /** Proves an answer to the very survey that was reviewed, charges its ε, and keeps it. */
  async answer(review: Review, choices: Choices, progress: Progress): Promise<void> {
    // A copy of this wallet may have spent some of the budget since the review.
    await this.overview();
    const relayer = choices.route === null ? null : await this.#relayer(choices.route, review);
    await this.#response(review, relayer?.address ?? zeroAddress, choices, progress);
  }

  /** Hands the kept response to a relayer, which is free however often it is done. */
  async send(review: Review, route: string, progress: Progress): Promise<void> {
    const relayer = await this.#relayer(route, review);
    await relayer.send(await this.#response(review, relayer.address, null, progress));
  }

  /** The kept response as a file, which `vdp submit` or any relayer takes. */
  async responseFile(review: Review, progress: Progress): Promise<string> {
    return writeDocument(RESPONSE, await this.#response(review, zeroAddress, null, progress));
  }

  /** Names the payout address to the node, so it is asked only for the survey on the screen. */
  async reward(review: Review): Promise<Reward> {
    const { chain, account, token } = await this.#payout(review);
    const owner = review.paidTo ?? zeroAddress;
    return {
      balance: account ? await balanceIn(chain.node, token, owner) : null,
      credit: await chain.deploymentOf(review.survey.opening).credit(token, owner),
    };
  }

  async planMove(review: Review, to: Address): Promise<Move> {
    const { chain, account, token } = await this.#payout(review);
    if (!account) throw new Refusal("no-payout-key", "This reward went to an address of your own.");
    this.checkRecipient(review, to);
    return planMove(chain.node, this.settings.chain_id, account, token, to);
  }

  async makeMove(move: Move): Promise<void> {
    await makeMove((await this.#chain(await this.store.read())).node, move);
  }

  checkRecipient({ survey, paidTo }: Review, to: Address): void {
    const contracts = this.settings.deployments
      .flatMap(({ code }) => code)
      .map(({ address }) => address);
    if ([zeroAddress, survey.currency.address, paidTo, ...contracts].includes(to)) {
      throw new Refusal("no-recipient", "That isn't an address of your own. Check it again.");
    }
  }

  /** Null stands for the page's own. Each is tried before it is kept. */
  async connectThrough(rpc: string | null, relayer: string | null): Promise<void> {
    const changes = { rpc: rpc && checkedUrl(rpc), relayer: relayer && checkedUrl(relayer) };
    if (changes.rpc) await Chain.connect(changes.rpc, this.settings);
    if (changes.relayer) await Relayer.at(changes.relayer, this.settings);
    await this.#learnUsualRelayer(await this.store.note(changes));
  }

  /** Without `choices` it only gives an answer that was consented to before. */
  async #response(reviewed: Review, relayer: Address, choices: Choices | null, progress: Progress) {
    const { scope } = reviewed.survey.opening;
    const stored = await this.store.change(async (contents) => {
      const { state, notes } = contents;
      const earlier = entryFor(state, scope);
      const kept = earlier?.response;
      const values = valuesToProve(reviewed.survey, earlier, choices?.values ?? null);
      if (kept && (choices || [relayer, zeroAddress].includes(kept.relayer))) return {};
      if (!earlier && !choices) throw new Refusal("not-answered", "You haven't answered this.");
      // Anyone may submit a response, whichever relayer it names.
      if (!values && kept && relayer === zeroAddress) return {};
      if (!values) throw valuesGone();

      const finding = await this.#examined(reviewed.survey, contents);
      const { review, member } = assess(finding, state, notes.least_crowd);
      if (review.obstacle) throw review.obstacle;
      if (!member || !finding.status) throw new Error("a review with no obstacle has both");
      if (!review.consents.every((consent) => choices?.accept.includes(consent))) {
        throw new Refusal(
          "consent-needed",
          "This survey needs an agreement that you haven't given.",
        );
      }

      const { secret, credential } = member;
      const recipient = kept?.recipient ?? choices?.to ?? payoutAccount(secret, scope).address;
      const { encoding, verifyingKey } = (await this.#chain(contents)).deploymentOf(
        review.survey.opening,
      );
      const inputs = encoding.circuitInputs({
        values,
        opening: finding.survey.opening,
        issuerKey: finding.issuer.key,
        statusPath: finding.status.path(credential.serial),
        recipient,
        relayer,
        secret,
        credential,
      });
      const proven = await this.#prover.prove(inputs, verifyingKey, progress);
      const response: SurveyResponse = { survey: review.survey.id, recipient, relayer, ...proven };
      const entry = entryOf(review.survey, member);
      const true_values = values.length
        ? { values: [...values], closes_at: review.survey.closesAt }
        : undefined;
      return {
        state: withEntry(state, { ...entry, charges: review.charges, response, true_values }),
      };
    });
    // From what was stored, so that no proof leaves before its charge is on disk.
    const response = entryFor(stored.state, scope)?.response;
    if (!response) throw new Error("the response was just stored");
    return response;
  }

  async #examined({ id, opening }: LiveSurvey, contents: Contents): Promise<Finding> {
    const chain = await this.#chain(contents);
    const moment = await chain.moment();
    const isSame = (await chain.openings(moment.head))[id - 1]?.scope === opening.scope;
    const issuer =
      isSame && (await chain.registry.issuer(Number(opening.terms.issuerId), moment.head));
    const survey =
      issuer && (await chain.deploymentOf(opening).survey(opening, issuer.schema, moment));
    if (!survey) {
      throw new Refusal("survey-changed", "This is no longer the survey that you looked at.");
    }
    return examine(chain, survey, issuer, contents, moment);
  }

  async #catchUp(
    before: Contents,
    findings: readonly Finding[],
    moment: Moment,
  ): Promise<Contents> {
    if (caughtUp(before, findings, moment) === before) return before;
    // If a backup was added meanwhile, its secrets weren't looked for.
    return this.store.change((now) =>
      now.state.holdings.length === before.state.holdings.length
        ? caughtUp(now, findings, moment)
        : {},
    );
  }

  async #payout({ survey, paidTo }: Review) {
    const contents = await this.store.read();
    const { scope, terms } = survey.opening;
    const entry = entryFor(contents.state, scope);
    const holding = entry && holdingFor(contents.state, entry.commitment);
    const derived = holding && payoutAccount(holding.secret, scope);
    const account = derived?.address === paidTo ? derived : undefined;
    return { chain: await this.#chain(contents), account, token: terms.token };
  }

  async #relayer(url: string, { survey }: Review): Promise<Relayer> {
    const relayer = await Relayer.at(url, this.settings);
    relayer.checkTakes(survey);
    return relayer;
  }

  async #learnUsualRelayer({ notes }: Contents): Promise<void> {
    const url = notes.relayer ?? this.settings.server;
    if (this.#usual?.url === url && this.#usual.relayer instanceof Relayer) return;
    const relayer = await Relayer.at(url, this.settings).catch((error) =>
      error.code === "relayer-refused" ? ("none" as const) : ("unknown" as const),
    );
    this.#usual = { url, relayer };
  }

  async #chain({ notes }: Contents): Promise<Chain> {
    const url = notes.rpc ?? this.settings.rpc;
    if (this.#connected?.url !== url) {
      this.#connected = { url, chain: await Chain.connect(url, this.settings) };
    }
    return this.#connected.chain;
  }
}

/** In order of id, which unlike the order of joining is the same for everyone. */
function issuerIds({ state }: Contents, chain: Chain): number[] {
  const ids = state.holdings
    .filter(({ issuer }) => isSameIssuer(issuer, chain.registry.ref(issuer.id)))
    .map(({ issuer }) => issuer.id);
  return [...new Set(ids)].sort((a, b) => a - b);
}

function bySerial(a: { credential: Credential }, b: { credential: Credential }): number {
  return a.credential.serial - b.credential.serial;
}
