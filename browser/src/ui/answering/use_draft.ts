/** Shows a draft that other tabs may change too. */

import { useEffect, useRef, useState } from "preact/hooks";
import type { Refusal } from "../../errors.ts";
import type { DraftKeeper, DraftState, Edit } from "../../wallet/answering/drafts.ts";
import type { Draft } from "../../wallet/records/notes.ts";
import { asRefusal } from "../hooks.ts";

export interface LiveDraft {
  isLoaded: boolean;
  /** What is stored, with this tab's edits that aren't stored yet. */
  draft: Draft | undefined;
  isSending: boolean;
  /** How often the draft has been deleted while it was shown. */
  deletions: number;
  /** Why the draft couldn't be read, or the last edit stored. */
  problem: Refusal | undefined;
  /** Shows the edit at once, and stores it. If that fails, it is stored with the next one. */
  edit(edit: Edit): Promise<void>;
  erase(): Promise<void>;
}

/** Follows a stored draft, and shows this tab's edits before they are stored. */
export function useDraft(keeper: DraftKeeper, onTooLate: (refusal: Refusal) => void): LiveDraft {
  const [, redraw] = useState({});
  const seen = useRef({
    stored: undefined as Draft | undefined,
    unstored: [] as Edit[],
    isSending: false,
    deletions: 0,
    problem: undefined as Refusal | undefined,
    readsStarted: 0,
    readShown: 0,
  }).current;

  function show(state: DraftState): void {
    seen.isSending = state === "sending";
    if (state === "sending") return;
    if (seen.stored && !state) seen.deletions++;
    seen.stored = state;
  }

  async function load(): Promise<void> {
    const number = ++seen.readsStarted;
    try {
      const state = await keeper.read();
      // A slow read mustn't replace a later one.
      if (number < seen.readShown) return;
      seen.readShown = number;
      show(state);
    } catch (error) {
      seen.problem = asRefusal(error);
    }
    redraw({});
  }

  async function edit(latest: Edit): Promise<void> {
    const edits = [...seen.unstored, latest];
    seen.unstored = edits;
    redraw({});
    await write((draft) => applied(edits, draft));
    await load();
    seen.unstored = seen.unstored.filter((each) => !edits.includes(each));
    redraw({});
  }

  async function write(change: Edit): Promise<void> {
    try {
      await keeper.edit(change);
      seen.problem = undefined;
    } catch (error) {
      const refusal = asRefusal(error);
      if (refusal.code === "too-late") onTooLate(refusal);
      seen.problem = refusal;
      redraw({});
      throw refusal;
    }
  }

  useEffect(() => {
    const stop = keeper.subscribe(load);
    void load();
    return stop;
  }, []);
  const { isSending, deletions, problem } = seen;
  const draft = applied(seen.unstored, seen.stored);
  const erase = () => write(() => undefined);
  return { isLoaded: seen.readShown > 0, draft, isSending, deletions, problem, edit, erase };
}

function applied(edits: readonly Edit[], draft: Draft | undefined): Draft | undefined {
  return edits.reduce((edited, edit) => edit(edited), draft);
}
