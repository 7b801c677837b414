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
  REQUEST,
} from "../protocol/credential.ts";
import { readDocument, writeDocument } from "../protocol/documents.ts";
import { readValue, type Schema } from "../protocol/schema.ts";
import { Service, ServiceRefused } from "./service.ts";
import { holdingsOf, type WalletState, withHolding } from "./state.ts";
import type { Store } from "./store.ts";

export type Details = [name: string, value: string | null][];

/** For a link whose issuer isn't the one that its server enrols for, or is none at all. */
export function misdirected(): Refusal {
  return new Refusal(
    "wrong-issuer",
    "This link names the wrong organiser. Most likely it was mistyped or cut, so copy the whole link from your message again.",
  );
}

export async function enrol(store: Store, server: string, issuer: Issuer, code: string) {
  const hashed = codeHash(code);
  const holdingIn = (state: WalletState) => {
    // A refused try and a restored backup can each have a secret for the code.
    const known = holdingsOf(state, issuer.ref).filter(({ code_hash }) => code_hash === hashed);
    return known.find(({ credential }) => credential) ?? known[0];
  };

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
  const reply = await new Service(server, "issuer").request("/enrol", request).catch((error) => {
    throw error instanceof ServiceRefused && error.reason === "wrong-issuer"
      ? misdirected()
      : error;
  });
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
