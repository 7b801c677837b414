/** JSON documents that say what they are, and which version of that. */

import type * as z from "zod/mini";
import { Refusal } from "../errors.ts";

const VERSION = 1;

export function readDocument<T>(kind: string, shape: z.ZodMiniType<T>, text: string): T {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw damaged(kind);
  }
  if (typeof parsed !== "object" || parsed === null) throw damaged(kind);
  const { format = `vdp-${kind}`, version, ...fields } = parsed as Record<string, unknown>;
  if (format !== `vdp-${kind}`) throw wrongFile(kind);
  if (typeof version !== "number" || !Number.isInteger(version) || version < 1) throw damaged(kind);
  if (version > VERSION) {
    throw new Refusal(
      "newer-format",
      `This ${nameOf(kind)} was made by newer software than this page, which can't read it.`,
    );
  }
  const checked = shape.safeParse(fields);
  if (!checked.success) throw damaged(kind);
  return checked.data;
}

export function writeDocument(kind: string, fields: object): string {
  const document = { format: `vdp-${kind}`, version: VERSION, ...fields };
  const spelt = (_: string, value: unknown) => (typeof value === "bigint" ? `${value}` : value);
  return `${JSON.stringify(document, spelt, 2)}\n`;
}

/** Text in UTF-8, or in the UTF-16 that Windows tools save, without its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const marks: Record<string, string> = { "255,254": "utf-16le", "254,255": "utf-16be" };
  return new TextDecoder(marks[bytes.subarray(0, 2).join()]).decode(bytes);
}

export function damaged(kind: string): Refusal {
  const name = nameOf(kind);
  return new Refusal("damaged-file", `This ${name} is damaged, or is no ${name} at all.`);
}

export function wrongFile(kind: string): Refusal {
  return new Refusal("wrong-file", `This is another kind of file, not a ${nameOf(kind)}.`);
}

function nameOf(kind: string): string {
  return kind === "vault" ? "wallet file" : kind;
}
