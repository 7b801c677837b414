/**
 * Which rewards a backup opens.
 *
 * A reward's key is derived from a secret, so a backup opens even later rewards of each secret that it
 * holds. But a restored wallet looks for them only under the registry entries that the backup knew.
 */

import { commitmentTo, type IssuerRef } from "../../protocol/identity/credential.ts";
import type { Notes } from "./notes.ts";
import { entriesOf, type Holding, type WalletState } from "./state.ts";

function nameOf({ secret }: Holding, entry: IssuerRef): string {
  return `${commitmentTo(secret)}/${entry.id}`;
}

/** Names each pair of a secret and a registry entry whose rewards a backup of this state opens. */
export function coverageOf(state: WalletState): string[] {
  return state.holdings
    .filter(({ credential }) => credential)
    .flatMap((holding) => entriesOf(state, holding.issuer).map((entry) => nameOf(holding, entry)));
}

/** Records that the person has a backup with this coverage, beside any earlier ones. */
export function withBackup(notes: Notes, coverage: readonly string[]): Notes {
  return { ...notes, backed_up: [...new Set([...notes.backed_up, ...coverage])] };
}

/** Whether a backup opens the rewards that this secret earns under this registry entry. */
export function isBackedUp(notes: Notes, holding: Holding, entry: IssuerRef): boolean {
  return notes.backed_up.includes(nameOf(holding, entry));
}

/** Whether the person's backups open every reward that this wallet could earn. */
export function isWhollyBackedUp(state: WalletState, notes: Notes): boolean {
  return coverageOf(state).every((name) => notes.backed_up.includes(name));
}
