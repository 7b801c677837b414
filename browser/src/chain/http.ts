/** Requests that carry nothing about who sends them, and that nobody can aim elsewhere. */

import { Refusal } from "../errors.ts";

const TIMEOUT_MS = 30_000;
const BUSY_WAITS_MS = [500, 1000, 2000, 4000];

export const ANONYMOUS: RequestInit = {
  credentials: "omit",
  referrerPolicy: "no-referrer",
  cache: "no-store",
  redirect: "error",
};

export interface Reply {
  status: number;
  text: string;
}

function isServerBusy({ status }: Reply): boolean {
  return [429, 502, 503, 504].includes(status);
}

/** GET, or POST with a body; null if there was no reply. All are safe to repeat when `isBusy`. */
export async function exchange(url: string, body?: string, isBusy = isServerBusy) {
  let reply = await once(url, body);
  for (const wait of BUSY_WAITS_MS) {
    if (!reply || !isBusy(reply)) break;
    await sleep(wait);
    reply = await once(url, body);
  }
  return reply;
}

async function once(url: string, body: string | undefined): Promise<Reply | null> {
  const posting = body && { method: "POST", body, headers: { "content-type": "application/json" } };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const reply = await fetch(url, { ...ANONYMOUS, ...posting, signal });
    return { status: reply.status, text: await reply.text() };
  } catch {
    return null;
  }
}

export function jsonOf(reply: Reply): unknown {
  try {
    return JSON.parse(reply.text);
  } catch {
    return null;
  }
}

/** A URL that the page's content security policy lets it reach. */
export function checkedUrl(text: string): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : null;
  const isLocal = url?.protocol === "http:" && ["localhost", "127.0.0.1"].includes(url.hostname);
  if (!url || !(url.protocol === "https:" || isLocal) || url.username || url.password) {
    throw new Refusal(
      "invalid-url",
      "The address must start with https://, and have no user name or password in it.",
    );
  }
  return url.href;
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((wake) => setTimeout(wake, milliseconds));
}
