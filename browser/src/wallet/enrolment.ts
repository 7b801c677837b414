/** From an invitation to a credential. Each step can be repeated, so none can be half done. */

import type { Issuer } from "../chain/registry.ts";
import { randomElement } from "../crypto/field.ts";
import { at, Refusal, unlessMalformed } from "../errors.ts";
import {
  CREDENTIAL,
  type Credential,
  codeHash,
  commitmentTo,
  isSameIssuer,
  isSignedBy,
  normalisedCode,
  REQUEST,
} from "../protocol/credential.ts";
import { readDocument, writeDocument } from "../protocol/documents.ts";
import { readValue, type Schema } from "../protocol/schema.ts";
import { Service } from "./service.ts";
import { holdingsOf, type WalletState, withHolding } from "./state.ts";
import type { Store } from "./store.ts";

export interface Invitation {
  issuer: number;
  code: string;
}

export type Details = [name: string, value: string | null][];

/** From a link's fragment, which a browser sends to no server. Null if it holds none. */
export function invitationIn(fragment: string): Invitation | "damaged" | null {
  const fields = new URLSearchParams(fragment.replace(/^#/, ""));
  if (!fields.has("issuer") && !fields.has("code")) return null;
  const issuer = fields.get("issuer") ?? "";
  const code = normalisedCode(fields.get("code") ?? "");
  return code && /^[1-9]\d{0,14}$/.test(issuer) ? { issuer: Number(issuer), code } : "damaged";
}

export async function enrol(store: Store, server: string, issuer: Issuer, code: string) {
  const hashed = codeHash(code);
  const holdingIn = (state: WalletState) =>
    holdingsOf(state, issuer.ref).find((holding) => holding.code_hash === hashed);

  // Stored before it is asked for, so that a lost reply can be asked for again.
  const fresh = {
    issuer: issuer.ref,
    secret: randomElement(),
    code_hash: hashed,
    schema_hash: issuer.schemaHash,
    credential: null,
  };
  const stored = await store.change(({ state }) =>
    holdingIn(state) ? {} : { state: withHolding(state, fresh) },
  );
  const holding = holdingIn(stored.state) ?? fresh;
  if (holding.credential) return holding.credential;

  const commitment = commitmentTo(holding.secret);
  const request = writeDocument(REQUEST, { issuer: issuer.ref, code, commitment });
  const reply = await new Service(server, "issuer").request("/enrol", request);
  const credential = readDocument(CREDENTIAL, reply);
  checkCredential(credential, commitment, issuer);

  // A second credential for one secret would draw fresh noise under the first's ledger.
  await store.change(({ state, notes }) =>
    holdingIn(state)?.credential
      ? {}
      : {
          state: withHolding(state, { ...holding, credential }),
          notes: { ...notes, is_backed_up: false },
        },
  );
  return credential;
}

export function detailsOf(credential: Credential, schema: Schema): Details {
  return schema.attributes.map((attribute, index) => [
    attribute.name,
    readValue(attribute, at(credential.attributes, index)),
  ]);
}

function checkCredential(credential: Credential, commitment: bigint, issuer: Issuer): void {
  const isSound =
    credential.commitment === commitment &&
    isSameIssuer(credential.issuer, issuer.ref) &&
    isSignedBy(credential, issuer.key) &&
    unlessMalformed(() => detailsOf(credential, issuer.schema)) !== null;
  if (!isSound) {
    throw new Refusal(
      "invalid-credential",
      "What the organiser sent back isn't properly signed for you, so it wasn't kept. Tell the organiser.",
    );
  }
}
