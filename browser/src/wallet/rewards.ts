/** Where each reward is, and moving it on. */

import { type Address, keccak256, zeroAddress } from "viem";
import { balanceIn } from "../chain/tokens.ts";
import { Refusal } from "../errors.ts";
import type { Settings } from "../settings.ts";
import type { Connection } from "./connection.ts";
import { type Receipt, withItem } from "./notes.ts";
import { examineAgain } from "./overview.ts";
import { type Move, makeMove, payoutAccount, planMove } from "./payouts.ts";
import type { Review } from "./review.ts";
import { entryFor, holdingFor } from "./state.ts";
import type { Contents, Store } from "./store.ts";

export interface Reward {
  /** The review, with the payment filled in. */
  review: Review;
  /** What the address holds now; null if it is one that the holder chose, not the wallet's. */
  balance: bigint | null;
  /** A payment that failed, and waits for `withdraw`. */
  credit: bigint;
}

/** Where a reward was when this browser last saw it. `move` is null if it was made elsewhere. */
export type Whereabouts = { place: "wallet" | "chosen" } | { place: "moved"; move: Receipt | null };

export class Rewards {
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #connection: Connection;

  constructor(store: Store, settings: Settings, connection: Connection) {
    this.#store = store;
    this.#settings = settings;
    this.#connection = connection;
  }

  /** Names the payout address to the node, so it is asked only for the survey on the screen. */
  async look(counted: Review): Promise<Reward> {
    const review = counted.transaction ? counted : await this.#withPayment(counted);
    const contents = await this.#store.read();
    const chain = await this.#connection.chain(contents.notes);
    const { opening } = review.survey;
    const [{ token, reward }, owner] = [opening.terms, review.paidTo ?? zeroAddress];
    const balance = accountFor(review, contents) ? await balanceIn(chain.node, token, owner) : null;
    const credit = await chain.deploymentOf(opening).credit(token, owner);

    // A move can leave a little behind, so it is enough that the reward is no longer whole.
    const hasMoved = balance !== null && balance + credit < reward;
    if (hasMoved !== `${opening.scope}` in contents.notes.moved) {
      await this.#noteMove(review, hasMoved ? null : undefined);
    }
    return { review, balance, credit };
  }

  async planMove(review: Review, to: Address): Promise<Move> {
    const contents = await this.#store.read();
    const account = accountFor(review, contents);
    if (!account) throw new Refusal("no-payout-key", "This reward went to an address of your own.");
    this.checkRecipient(review, to);
    const { node } = await this.#connection.chain(contents.notes);
    return planMove(node, this.#settings.chain_id, account, review.survey.opening.terms.token, to);
  }

  async makeMove(review: Review, move: Move, tell: (news: string) => void): Promise<void> {
    const { node } = await this.#connection.chain((await this.#store.read()).notes);
    await makeMove(node, move, tell);
    // The money has moved, whether or not this browser can keep a note of it.
    const receipt = { recipient: move.to, transaction: keccak256(move.signed) };
    await this.#noteMove(review, receipt).catch(() => undefined);
  }

  checkRecipient({ survey, paidTo }: Review, to: Address): void {
    const contracts = this.#settings.deployments
      .flatMap(({ code }) => code)
      .map(({ address }) => address);
    if ([zeroAddress, survey.currency.address, paidTo, ...contracts].includes(to)) {
      throw new Refusal("no-recipient", "That isn't an address of your own. Check it again.");
    }
  }

  async #withPayment(review: Review): Promise<Review> {
    const contents = await this.#store.read();
    const view = await this.#connection.view(contents.notes);
    const { id, opening } = review.survey;
    const { position } = await examineAgain(view, review.survey, contents);
    const head = await view.chain.node.head();
    const payment =
      position === undefined
        ? undefined
        : await view.chain.deploymentOf(opening).payment(id, position, head);
    if (!payment) throw view.chain.node.incomplete("your answers");
    const { recipient, transaction } = payment;
    await this.#store
      .change(({ notes }) => ({
        notes: {
          ...notes,
          outcomes: withItem(notes.outcomes, opening.scope, { recipient, transaction }),
        },
      }))
      .catch(() => undefined);
    return { ...review, paidTo: recipient, transaction };
  }

  async #noteMove({ survey }: Review, move: Receipt | null | undefined): Promise<void> {
    await this.#store.change(({ notes }) => ({
      notes: { ...notes, moved: withItem(notes.moved, survey.opening.scope, move) },
    }));
  }
}

/** With no request: asking the node about several addresses would show that they belong together. */
export function whereaboutsOf(review: Review, contents: Contents): Whereabouts {
  const move = contents.notes.moved[`${review.survey.opening.scope}`];
  if (move !== undefined) return { place: "moved", move };
  return { place: !review.paidTo || accountFor(review, contents) ? "wallet" : "chosen" };
}

function accountFor({ survey, paidTo }: Review, { state }: Contents) {
  const { scope } = survey.opening;
  const entry = entryFor(state, scope);
  const holding = entry && holdingFor(state, entry.commitment);
  const derived = holding && payoutAccount(holding.secret, scope);
  return derived?.address === paidTo ? derived : undefined;
}
