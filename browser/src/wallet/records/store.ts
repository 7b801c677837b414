/** Keeps a wallet encrypted in the browser, and lets one tab change it at a time. */

import { Refusal } from "../../errors.ts";
import { decodeText, readDocument, writeDocument } from "../../protocol/documents.ts";
import { eraseRecords, exclusively, readRecord, writeRecords } from "../../storage/records.ts";
import { Vault } from "../../storage/vault.ts";
import { coverageOf, withBackup } from "./backup_coverage.ts";
import { MEMORY, type Memory } from "./memory.ts";
import { merged } from "./merge.ts";
import { isCopy, NOTES, type Notes, notesShape } from "./notes.ts";
import { type Limits, STATE, stateFile, stateShape, type WalletState } from "./state.ts";
import { withoutTrueValues } from "./true_values.ts";

const WALLET = "wallet";
const WALLET_NOTES = "wallet notes";
const WALLET_HISTORY = "wallet history";
const LARGEST_BACKUP = 64 * 2 ** 20;

/** What a backup held, and the limits that the wallet has with it. */
export interface Restored {
  memberships: number;
  answers: number;
  limits: Limits;
}

export interface BackupFile {
  text: string;
  coverage: string[];
}

export interface Contents {
  state: WalletState;
  notes: Notes;
}

/** An unlocked wallet's storage. Each read decrypts afresh, so it sees what other tabs wrote. */
export class Store {
  readonly #vault: Vault;

  /** Whether this browser holds a wallet. */
  static async exists(): Promise<boolean> {
    return (await readRecord(WALLET)) !== undefined;
  }

  /** Makes an empty wallet, in a browser that has none. */
  static async create(passphrase: string): Promise<Store> {
    return Store.#first(await Vault.create(passphrase), stateShape.parse({}), false);
  }

  /** Makes a wallet from a backup, in a browser that has none. It takes the backup's passphrase. */
  static async restore(backup: Blob, passphrase: string): Promise<[Store, Restored]> {
    const { vault, state } = await openBackup(backup, passphrase);
    return [await Store.#first(vault, state, true), restoredFrom(state, state)];
  }

  /** Opens this browser's wallet, or throws `wrong-passphrase`. */
  static async unlock(passphrase: string): Promise<Store> {
    const file = await storedFile(WALLET);
    const vault = await Vault.for(file, WALLET, passphrase);
    await vault.unseal(file, WALLET);
    return new Store(vault);
  }

  /** Deletes this browser's wallet, which needs no passphrase. */
  static erase(): Promise<void> {
    return exclusively(eraseRecords);
  }

  static #first(vault: Vault, state: WalletState, isRestored: boolean): Promise<Store> {
    return exclusively(async () => {
      if (await Store.exists()) throw changedElsewhere();
      const store = new Store(vault);
      await store.#write({
        state,
        notes: notesShape.parse({ backed_up: coverageOf(state), may_have_copy: isRestored }),
      });
      // Asks the browser not to clear it when space runs short. The answer may be no.
      void navigator.storage?.persist?.();
      return store;
    });
  }

  private constructor(vault: Vault) {
    this.#vault = vault;
  }

  /** Reads the state and the notes, with what earlier releases wrote moved to its present place. */
  async read(): Promise<Contents> {
    const state = readDocument(STATE, await this.#unsealed(WALLET));
    const {
      least_crowd: crowd,
      is_backed_up: isBackedUp,
      ...notes
    } = readDocument(NOTES, await this.#unsealed(WALLET_NOTES));
    return {
      state: { ...state, least_crowd: crowd ?? state.least_crowd },
      notes: isBackedUp ? withBackup(notes, coverageOf(state)) : notes,
    };
  }

  /** Reads, changes and writes, while no other tab can. Gives what is then stored. */
  change(work: (now: Contents) => Partial<Contents> | Promise<Partial<Contents>>) {
    return exclusively(async (): Promise<Contents> => {
      const before = await this.read();
      const after = { ...before, ...(await work(before)) };
      await this.#write(after);
      return after;
    });
  }

  /** Changes these of the notes, and leaves the rest. */
  note(changes: Partial<Notes>): Promise<Contents> {
    return this.change(({ notes }) => ({ notes: { ...notes, ...changes } }));
  }

  /** Reads what was cached of the chain, or gives undefined if there is none that can be read. */
  memory(): Promise<Memory | undefined> {
    return this.#unsealed(WALLET_HISTORY)
      .then((text) => readDocument(MEMORY, text))
      .catch(() => undefined);
  }

  /** Caches what has been read of the chain. */
  remember(memory: Memory): Promise<void> {
    return exclusively(async () => {
      // Throws if another tab has erased the wallet, so that nothing of it is left behind.
      await this.#unsealed(WALLET);
      const sealed = await this.#vault.seal(writeDocument(MEMORY, memory), WALLET_HISTORY);
      await writeRecords({ [WALLET_HISTORY]: sealed });
    });
  }

  /**
   * Makes a file that `vdp wallet restore` also reads. It has no true answers, since nothing could
   * erase them from it.
   */
  async backup(): Promise<BackupFile> {
    const { state } = await this.change(({ notes }) => ({
      notes: { ...notes, may_have_copy: true, is_original: !isCopy(notes) },
    }));
    const text = await this.#vault.seal(stateFile(withoutTrueValues(state)), WALLET);
    return { text, coverage: coverageOf(state) };
  }

  /** Records that the person has this file. It doesn't cover what the wallet has gained since. */
  async confirmBackup({ coverage }: BackupFile): Promise<void> {
    await this.change(({ notes }) => ({ notes: withBackup(notes, coverage) }));
  }

  /** Adds a backup to this wallet, which from then on counts as a copy. */
  async merge(backup: Blob, passphrase: string): Promise<Restored> {
    const { state: restored } = await openBackup(backup, passphrase);
    // The backup's credentials may have answered surveys that were looked through without them.
    const after = await this.change(({ state, notes }) => ({
      state: merged(state, restored),
      notes: {
        ...withBackup(notes, coverageOf(restored)),
        may_have_copy: true,
        is_original: false,
        era: notes.era + 1,
      },
    }));
    return restoredFrom(restored, after.state);
  }

  async #unsealed(name: string): Promise<string> {
    return this.#vault.unseal(await storedFile(name), name).catch((error) => {
      throw error.code === "wrong-passphrase" ? changedElsewhere() : error;
    });
  }

  async #write({ state, notes }: Contents): Promise<void> {
    await writeRecords({
      [WALLET]: await this.#vault.seal(stateFile(state), WALLET),
      [WALLET_NOTES]: await this.#vault.seal(writeDocument(NOTES, notes), WALLET_NOTES),
    });
  }
}

async function openBackup(backup: Blob, passphrase: string) {
  if (backup.size > LARGEST_BACKUP) {
    throw new Refusal("file-too-large", "This file is over 64 MB, too large to be a wallet.");
  }
  const file = decodeText(new Uint8Array(await backup.arrayBuffer()));
  const vault = await Vault.for(file, WALLET, passphrase);
  return { vault, state: readDocument(STATE, await vault.unseal(file, WALLET)) };
}

function restoredFrom(backup: WalletState, result: WalletState): Restored {
  const memberships = backup.holdings.filter(({ credential }) => credential).length;
  const { holdings, ledger, successions, ...limits } = result;
  return { memberships, answers: backup.ledger.length, limits };
}

async function storedFile(name: string): Promise<string> {
  const file = await readRecord(name);
  if (file === undefined) throw changedElsewhere();
  return file;
}

function changedElsewhere(): Refusal {
  return new Refusal(
    "wallet-changed",
    "The wallet in this browser was made or erased in another tab. Reload this page.",
  );
}
