/** Where each reward is, and moving it on. No request is made until its owner sets out to move one. */

import { type Address, keccak256, zeroAddress } from "viem";
import { Contract } from "../../chain/contract.ts";
import type { SurveysAbi } from "../../chain/layout.ts";
import type { Node } from "../../chain/node.ts";
import { balanceIn, currencyAt } from "../../chain/tokens.ts";
import { VERSIONS } from "../../chain/versions.ts";
import { NodeError, Refusal } from "../../errors.ts";
import type { Currency } from "../../protocol/amounts.ts";
import type { Settings } from "../../settings.ts";
import { type Receipt, withItem } from "../records/notes.ts";
import { type Entry, entryFor, holdingFor } from "../records/state.ts";
import type { Contents, Store } from "../records/store.ts";
import type { Review } from "../review/review.ts";
import { firstWorking, payoutNodeUrls } from "./payout_node.ts";
import { type Move, makeMove, nonceOf, payoutAccount, planMove } from "./payouts.ts";

/** What a node says of the address that the wallet derives for one survey. */
export interface Reward {
  entry: Entry;
  address: Address;
  currency: Currency;
  balance: bigint;
  /** "held" if the payment failed, and waits for `withdraw`. "absent" if none was made to it. */
  status: "here" | "moved" | "held" | "absent";
  /** The node that was asked. The move uses the same one, so that no other learns the address. */
  node: Node;
}

/**
 * What this browser knows of a reward without asking. "unmoved" says only that no move is known
 * here. `move` is null for one that was made elsewhere.
 */
export type Whereabouts =
  { place: "unmoved" | "chosen" } | { place: "moved"; move: Receipt | null };

/** Finds and moves the wallet's rewards, through a node that isn't the issuer's. */
export class Rewards {
  readonly #store: Store;
  readonly #settings: Settings;

  constructor(store: Store, settings: Settings) {
    this.#store = store;
    this.#settings = settings;
  }

  /**
   * Finds out where one reward is, as the first step of a move. It names the payout address to a
   * node that isn't the issuer's.
   */
  async look(scope: bigint, relayerUrl: string | null): Promise<Reward> {
    const contents = await this.#store.read();
    const entry = entryFor(contents.state, scope);
    if (!entry) throw new Refusal("not-answered", "You haven't answered this.");
    const { address } = accountFor(entry, contents);
    const urls = payoutNodeUrls(this.#settings, contents, { scope, relayerUrl });
    const node = await firstWorking(urls, this.#settings.chain_id);

    const { surveys, token, reward } = await termsOf(node, entry);
    const [currency, balance, credit, nonce] = await Promise.all([
      currencyAt(node, token),
      balanceIn(node, token, address),
      surveys.read("creditOf", [token, address]),
      nonceOf(node, address),
    ]);
    // A move can leave a little behind, so it is enough that the reward is no longer whole.
    const hasMoved = nonce > 0 && balance + credit < reward;
    if (hasMoved !== `${scope}` in contents.notes.moved) {
      await this.#noteMove(entry, hasMoved ? null : undefined);
    }
    const unmoved = balance > 0n ? "here" : credit > 0n ? "held" : "absent";
    return { entry, address, currency, balance, status: hasMoved ? "moved" : unmoved, node };
  }

  /** Prices and signs the transfer of a reward to `to`, and sends nothing. */
  async planMove({ entry, address, currency, node }: Reward, to: Address): Promise<Move> {
    this.#refuseAsRecipient(to, currency.address, address, entry.contract);
    const account = accountFor(entry, await this.#store.read());
    return planMove(node, this.#settings.chain_id, account, currency.address, to);
  }

  /** Sends a planned transfer, and notes that the reward has moved. */
  async makeMove({ entry, node }: Reward, move: Move, tell: (news: string) => void): Promise<void> {
    try {
      await makeMove(node, move, tell);
    } catch (error) {
      if (error instanceof Refusal && error.code === "nothing-to-move") {
        await this.#noteMove(entry, null);
      }
      throw error;
    }
    await this.#noteMove(entry, { recipient: move.to, transaction: keccak256(move.signed) });
  }

  /** Throws if `to` is the zero address, the token or one of the page's contracts. */
  checkRecipient({ survey }: Review, to: Address): void {
    this.#refuseAsRecipient(to, survey.currency.address);
  }

  #refuseAsRecipient(to: Address, ...others: Address[]): void {
    const contracts = this.#settings.deployments
      .flatMap(({ code }) => code)
      .map(({ address }) => address);
    if ([zeroAddress, ...others, ...contracts].includes(to)) {
      throw new Refusal("no-recipient", "That isn't an address of your own. Check it again.");
    }
  }

  /** Notes where a reward went. A failure is ignored, since the money is where it is either way. */
  async #noteMove({ scope }: Entry, move: Receipt | null | undefined): Promise<void> {
    await this.#store
      .change(({ notes }) => ({ notes: { ...notes, moved: withItem(notes.moved, scope, move) } }))
      .catch(() => undefined);
  }
}

/** Says what this browser knows of one survey's reward, with no request. */
export function whereaboutsOf(scope: bigint, contents: Contents): Whereabouts {
  const move = contents.notes.moved[`${scope}`];
  if (move !== undefined) return { place: "moved", move };
  const entry = entryFor(contents.state, scope);
  const paidTo = contents.notes.outcomes[`${scope}`]?.recipient ?? entry?.response?.recipient;
  const isChosen = entry && paidTo && paidTo !== accountFor(entry, contents).address;
  return { place: isChosen ? "chosen" : "unmoved" };
}

/** The ledger's entries for contracts that this page doesn't offer, with the newest first. */
export function entriesElsewhere({ deployments }: Settings, { state }: Contents): Entry[] {
  const offered = deployments.map(({ surveys }) => surveys);
  return state.ledger.filter(({ contract }) => !offered.includes(contract)).reverse();
}

function accountFor({ commitment, scope }: Entry, { state }: Contents) {
  const holding = holdingFor(state, commitment);
  if (!holding) throw new Refusal("no-payout-key", "This wallet lacks the key to this reward.");
  return payoutAccount(holding.secret, scope);
}

/**
 * Reads what a survey pays from its contract, which the page may no longer offer. Its protocol is
 * the one whose layout gives the ledger's scope. The newest is tried first: it reads the most.
 */
async function termsOf(node: Node, { contract, survey, scope }: Entry) {
  for (const { layout } of Object.values(VERSIONS).reverse()) {
    const surveys = new Contract(node, layout.surveys as SurveysAbi, contract);
    const stored = await surveys.read("getSurvey", [BigInt(survey)]).catch((error) => {
      if (!(error instanceof NodeError && error.code === "node-error")) throw error;
    });
    if (stored?.scope === scope) return { surveys, token: stored.token, reward: stored.reward };
  }
  throw new Refusal(
    "unknown-survey",
    `The network connection (${node.host}) doesn’t show this survey. Choose another, or open your backup on the page where you answered it.`,
  );
}
