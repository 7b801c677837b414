/**
 * Fetches trustees' cards from their sites, and remembers what they said while the page is open.
 *
 * A site's URL is the surveyor's text, so it mustn't be able to hold the wallet up or fill its
 * memory. A site is asked only when its survey is opened, or any surveyor could have every member's
 * wallet call on it. It isn't asked again at Send, which would help it to tell whose response it is.
 */

import { ANONYMOUS, reachableUrl } from "../../chain/http.ts";
import { decodeText, readDocument } from "../../protocol/documents.ts";
import { CARD, CARD_PATH, type NamedTrustee } from "../../protocol/sealing/spec.ts";
import type { Survey } from "../../protocol/survey/survey.ts";
import type { Settings } from "../../settings.ts";
import type { Store } from "../records/store.ts";
import { checkTrustees, type TrusteeCheck, trusteeObstacle } from "./trustees.ts";

const TIMEOUT_MS = 8000;
const MOST_BYTES = 8 * 1024;

/** Confirms sealed surveys' trustees, and keeps a survey from being answered until it has. */
export class TrusteeCards {
  readonly #store: Store;
  readonly #settings: Settings;
  /** By scope. */
  readonly #checks = new Map<bigint, TrusteeCheck[]>();

  constructor(store: Store, settings: Settings) {
    this.#store = store;
    this.#settings = settings;
  }

  /** Says how each trustee stands. It asks their sites, unless those have settled it already. */
  async check({ seal, opening: { scope } }: Survey): Promise<TrusteeCheck[]> {
    const known = this.#checks.get(scope);
    if (known && trusteeObstacle(known)?.code !== "unconfirmed-trustees") return known;

    const named = seal?.trustees ?? [];
    const cards = await Promise.all(named.map(({ url }) => cardAt(url, this.#settings.is_local)));
    const { holdings } = (await this.#store.read()).state;
    const servers = [this.#settings.server, ...holdings.flatMap(({ server }) => server ?? [])];
    const checks = checkTrustees(named, cards, servers);
    this.#checks.set(scope, checks);
    return checks;
  }

  /** Throws for a sealed survey, unless `check` has confirmed it. It makes no request. */
  requireConfirmed({ seal, opening: { scope } }: Survey): void {
    const obstacle = seal && trusteeObstacle(this.#checks.get(scope) ?? []);
    if (obstacle) throw obstacle;
  }
}

/** Fetches the card at a site, or gives null if none comes. Only a local chain's may be at http. */
export async function cardAt(site: NamedTrustee["url"], isLocal: boolean) {
  const url = site && reachableUrl(site.replace(/\/+$/, "") + CARD_PATH);
  if (!url || !(isLocal || url.startsWith("https:"))) return null;
  try {
    const reply = await fetch(url, { ...ANONYMOUS, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (reply.status !== 200 || !reply.body) return null;
    return readDocument(CARD, decodeText(await smallContent(reply.body)));
  } catch {
    // The site is down, doesn't let other sites' pages read it, or gave something that is no card.
    return null;
  }
}

/** Reads a body to its end, and throws a RangeError as soon as it is too long to be a card. */
async function smallContent(body: ReadableStream<Uint8Array>): Promise<Uint8Array> {
  const content = new Uint8Array(MOST_BYTES);
  let size = 0;
  const write = (chunk: Uint8Array) => {
    content.set(chunk, size);
    size += chunk.length;
  };
  await body.pipeTo(new WritableStream({ write }));
  return content.subarray(0, size);
}
