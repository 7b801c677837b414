/** Asks the page's server for what it has indexed. Nothing here is checked, beyond its shape. */

import { bytesToHex, type Hex } from "viem";
import * as z from "zod/mini";
import { parseJson } from "../../protocol/documents.ts";
import { deploymentPath } from "../../protocol/identity/link.ts";
import { exchange } from "../http.ts";
import { BLOCK_BYTES, type Feed, type Places, RECORD_BYTES } from "./feeds.ts";

const MOST_RANGES = 200;
const MOST_SMALL_RECORDS = 32_768;
const MOST_LARGE_RECORDS = 32;

const replyShape = z.object({
  block: z.int(),
  found: z.array(z.object({ data: z.array(z.base64()) })),
});

/** What the server has of one subject's records. */
export interface Page {
  /** As many of the records that were asked for as the server has. */
  records: Hex[];
  /** The last block that the server has read. */
  block: number;
}

/**
 * Fetches each subject's records from the server, or with `asBlocks` each record's block. It gives
 * null if the server gives no proper reply.
 */
export async function pagesFrom(
  server: string,
  feed: Feed,
  wanted: readonly Places[],
  asBlocks = false,
): Promise<Map<number, Page> | null> {
  const size = asBlocks ? BLOCK_BYTES : RECORD_BYTES[feed.kind];
  const route = `${deploymentPath(feed.deployment)}/api/v1/records/${feed.kind}`;
  const pages = new Map<number, Page>();
  const next = new Map(wanted.map(({ subject, start }) => [subject, start]));
  for (const asked of requestsFor(wanted, size ? MOST_SMALL_RECORDS : MOST_LARGE_RECORDS)) {
    const ranges = asked.map(({ subject, start, end }) => `${subject}:${start}:${end}`).join();
    const url = `${server}${route}${asBlocks ? "/blocks" : ""}?of=${ranges}`;
    const reply = await exchange(url);
    const parsed = reply && replyShape.safeParse(parseJson(reply.text)).data;
    if (!parsed) return null;
    asked.forEach(({ subject, start, end }, place) => {
      // After a page that fell short, the later ones would be out of place.
      if (next.get(subject) !== start) return;
      const records = recordsIn(parsed.found[place]?.data ?? [], size).slice(0, end - start);
      const before = pages.get(subject)?.records ?? [];
      pages.set(subject, { records: before.concat(records), block: parsed.block });
      next.set(subject, start + records.length);
    });
  }
  return pages;
}

function* requestsFor(wanted: readonly Places[], most: number): Generator<Places[]> {
  let [asked, room]: [Places[], number] = [[], most];
  for (const { subject, start: first, end: last } of wanted) {
    for (let start = first; start < last; ) {
      const end = Math.min(last, start + room);
      asked.push({ subject, start, end });
      [room, start] = [room - (end - start), end];
      if (room === 0 || asked.length === MOST_RANGES) {
        yield asked;
        [asked, room] = [[], most];
      }
    }
  }
  if (asked.length) yield asked;
}

function recordsIn(data: string[], size: number | undefined): Hex[] {
  const chunks = data.map((each) => Uint8Array.from(atob(each), (byte) => byte.charCodeAt(0)));
  if (!size) return chunks.map((each) => bytesToHex(each));
  return chunks.flatMap((chunk) =>
    Array.from({ length: Math.floor(chunk.length / size) }, (_, place) =>
      bytesToHex(chunk.subarray(place * size, (place + 1) * size)),
    ),
  );
}
