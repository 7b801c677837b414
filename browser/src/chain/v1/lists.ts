/** Protocol 1 has no lists or digests. So each survey is read, and the node's logs of its responses. */

import { concat, type Hex, numberToHex, slice } from "viem";
import { keyHash } from "../../crypto/eddsa.ts";
import { Contract } from "../contract.ts";
import { keyOf } from "../history/feeds.ts";
import type { Sources, SurveysAbi } from "../layout.ts";
import { askEach, type Lists } from "../listing.ts";
import type { Block } from "../node.ts";

/** Makes protocol 1's lists, from each survey's state and the node's logs. */
export function lists1(abi: SurveysAbi, sources: Sources): Lists {
  const { node, settings, history, listings, nullifiers } = sources;
  const surveys = new Contract(node, abi, settings.surveys);
  const stored = (id: number, block: Block) => surveys.read("getSurvey", [BigInt(id)], block);
  const record = async (id: number, head: Block): Promise<Hex> => {
    const { issuerKeyHash, scope } = await stored(id, head);
    return concat([issuerKeyHash, scope].map((each) => numberToHex(each, { size: 32 })));
  };

  /**
   * Each survey's key hash and scope. A scope is derived from the hash of the block before its
   * opening. So if the last cached survey is unchanged, no reorg has touched the earlier ones either.
   */
  async function all(head: Block): Promise<Hex[]> {
    const [key, count] = [keyOf(listings, 0), Number(await surveys.read("surveyCount", [], head))];
    let known = (history.kept[key] ?? []).slice(0, count);
    if (known.length && (await record(known.length, head)) !== known.at(-1)) known = [];
    const ids = Array.from(
      { length: count - known.length },
      (_, place) => known.length + place + 1,
    );
    history.kept[key] = known.concat(await askEach(ids, (id) => record(id, head)));
    return history.kept[key];
  }

  return {
    async listed(issuer, head) {
      const wanted = keyHash(issuer.key);
      return (await all(head)).flatMap((each, place) =>
        BigInt(slice(each, 0, 32)) === wanted
          ? [{ id: place + 1, scope: BigInt(slice(each, 32)) }]
          : [],
      );
    },
    progress: (ids, block) =>
      askEach(ids, async (id) => {
        const { responses, maxResponses, closesAt } = await stored(id, block);
        return { responses, maxResponses, closesAt, lastBlock: null, digest: null };
      }),
    async tags(asks, head) {
      const found = await history.responses(nullifiers, asks, head);
      return new Map([...found].map(([id, rows]) => [id, rows.map(({ data }) => data)]));
    },
  };
}
