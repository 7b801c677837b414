/**
 * Chooses the node that is told a reward's address when its owner moves it.
 *
 * The server that enrolled a person can recognise them, and the address is public beside their
 * answers. So that server is never asked, not even whether it would help: the time of the request
 * would match the transfer.
 */

import { reachableUrl } from "../../chain/http.ts";
import { Node, smallQuantity } from "../../chain/node.ts";
import { NodeError, Refusal } from "../../errors.ts";
import type { Settings } from "../../settings.ts";
import type { Contents } from "../records/store.ts";
import { apiOf } from "../service.ts";

/** The URLs of the nodes that may be asked about one survey's reward, with the best first. */
export function payoutNodeUrls(
  settings: Settings,
  { state, notes }: Contents,
  survey: { scope: bigint; relayerUrl: string | null },
): string[] {
  const proxyOf = (server: string | null | undefined) => server && `${apiOf(server)}/payouts/rpc`;
  const candidates = [
    notes.rpc,
    // The relayer that took the response has seen its address already.
    proxyOf(notes.handed_in[`${survey.scope}`]?.route),
    settings.rpc,
    proxyOf(notes.relayer),
    proxyOf(reachableUrl(survey.relayerUrl)),
  ];
  // On a local chain every party has the same host, and only its port tells it apart.
  const partyOf = (url: string) => new URL(url)[settings.is_local ? "port" : "hostname"];
  const enrolling = [settings.server, ...state.holdings.map(({ server }) => server)]
    .flatMap((url) => (url && URL.canParse(url) ? [url] : []))
    .map(partyOf);
  const others = candidates.flatMap((url) => (url && !enrolling.includes(partyOf(url)) ? url : []));
  // A demo's one server plays every party, for invented people.
  const demo = settings.is_local ? [`${apiOf(settings.server)}/payouts/rpc`] : [];
  return [...new Set(others.length ? others : demo)];
}

/** Gives the first of these that serves the page's chain. Trying one names no address. */
export async function firstWorking(urls: readonly string[], chainId: number): Promise<Node> {
  let failure = new Refusal(
    "no-payout-node",
    "Your wallet’s only connection to the network belongs to the organiser, who could tell from this reward which answers are yours. Choose another connection first.",
  );
  for (const url of urls) {
    const node = new Node(url);
    try {
      if ((await node.request(smallQuantity, "eth_chainId")) === chainId) return node;
      failure = node.nonsense();
    } catch (error) {
      if (!(error instanceof NodeError)) throw error;
      failure = error;
    }
  }
  throw failure;
}
