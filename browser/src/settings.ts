/** What the page pins. vdp_chain/web/wallet_site.py writes it into the page itself. */

import * as z from "zod/mini";
import { address, id, natural } from "./protocol/values.ts";

const pinnedFile = z.object({ url: z.string(), sha256: z.string(), bytes: natural });

const pageSettings = z.object({
  version: z.literal(1),
  chain_id: id,
  is_local: z.boolean(),
  registry: address,
  surveys: address,
  batch_verifier: address,
  first_block: natural,
  /** The Keccak hash of the code at each of the deployment's addresses. */
  code: z.array(z.object({ address, hash: z.string() })),
  key: pinnedFile,
  is_development_key: z.boolean(),
  witness_program: pinnedFile,
  /** The `vdp serve` that enrols, relays and shows results. */
  server: z.string(),
  rpc: z.string(),
});

export type Settings = z.output<typeof pageSettings>;
export type PinnedFile = z.output<typeof pinnedFile>;

/** With every URL made absolute against `base`. */
export function readSettings(json: string, base: string): Settings {
  const settings = pageSettings.parse(JSON.parse(json));
  const absolute = (url: string) => new URL(url, base).href;
  const located = (file: PinnedFile) => ({ ...file, url: absolute(file.url) });
  return {
    ...settings,
    key: located(settings.key),
    witness_program: located(settings.witness_program),
    server: absolute(settings.server).replace(/\/$/, ""),
    rpc: absolute(settings.rpc),
  };
}
