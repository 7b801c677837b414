/** Requests to a vdp server, whose replies the wallet treats as anyone's. */

import * as z from "zod/mini";
import { exchange } from "../chain/http.ts";
import { Refusal } from "../errors.ts";
import { parseJson } from "../protocol/documents.ts";

const LONGEST_MESSAGE = 300;

const errorShape = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

const NAMES = { issuer: "The organiser", relayer: "The delivery service" };

/** The server's own messages are written for the command line. */
const PLAIN = new Map([
  [
    "unknown-code",
    "The organiser doesn't know this invitation code. Most likely one character is wrong, so compare it with your message. If it is right, it has run out or been replaced: ask for a new one.",
  ],
  [
    "code-used",
    "This invitation was already used, most likely by you in another browser. Open it there, or restore that wallet's backup here. Failing that, ask the organiser for a new invitation.",
  ],
  [
    "unknown-wallet",
    "The organiser has ended your membership, or replaced it with another invitation. Ask it for a new one.",
  ],
  ["not-renewed", "The organiser hasn't renewed your membership yet."],
  ["survey-full", "The survey's last places are promised to others."],
  [
    "too-late-to-mix",
    "The survey’s last mix has already gone, so your answers would have no others to hide among.",
  ],
  [
    "fee-too-low",
    "The survey pays the delivery service less than sending would cost it just now. Try again later, or choose another in Settings.",
  ],
  ["rate-limited", "There have been too many tries. Wait a few minutes."],
]);

/** The server answered, and said no. `reason` is its own code for why, if it gave one. */
export class ServiceRefused extends Refusal {
  readonly reason: string | undefined;

  constructor(code: string, message: string, reason?: string) {
    super(code, message);
    this.reason = reason;
  }
}

/** The root of a server's API, from a URL that may end in that already. `path` is a deployment's. */
export function apiOf(url: string, path = ""): string {
  const { origin, pathname } = new URL(url);
  return `${origin}${pathname.replace(/(\/api\/v1)?\/*$/, "")}${path}/api/v1`;
}

/**
 * A client of one server's API. `role` names it in errors, whose codes are `ROLE-unreachable` and
 * `ROLE-refused`.
 */
export class Service {
  readonly #base: string;
  readonly #role: keyof typeof NAMES;
  readonly #name: string;

  constructor(url: string, role: keyof typeof NAMES, path = "") {
    const { host } = new URL(url);
    this.#base = apiOf(url, path);
    this.#role = role;
    this.#name = `${NAMES[role]} at ${host}`;
  }

  /** GET, or POST with a body. Gives the reply's text. */
  async request(route: string, body?: string): Promise<string> {
    const reply = await exchange(this.#base + route, body);
    if (!reply || reply.status >= 500) {
      const message = `${this.#name} can't be reached. Check your connection. Nothing is lost.`;
      throw new Refusal(`${this.#role}-unreachable`, message);
    }
    if (reply.status < 300) return reply.text;
    const error = errorShape.safeParse(parseJson(reply.text)).data?.error;
    const plain = PLAIN.get(error?.code ?? "");
    if (plain) throw new ServiceRefused(`${this.#role}-refused`, plain, error?.code);
    if (!error || error.code === "not-found")
      throw this.refusal("doesn't offer this.", error?.code);
    throw this.refusal(`refused: ${error.message.slice(0, LONGEST_MESSAGE)}`, error.code);
  }

  /** Makes an error whose message is the server's name, followed by `cause`. */
  refusal(cause: string, reason?: string): ServiceRefused {
    return new ServiceRefused(`${this.#role}-refused`, `${this.#name} ${cause}`, reason);
  }
}
