/** The question that is asked before a draft is erased. */

import type { Refusal } from "../../errors.ts";
import { Actions, Button, Problem, Screen } from "../parts.tsx";

interface Props {
  /** Whether the draft holds any reply, or only a payout address. */
  hasReplies: boolean;
  problem: Refusal | undefined;
  onDelete: () => void;
  onKeep: () => void;
}

/** Asks whether the person really means to erase their draft. */
export function Deleting({ hasReplies, problem, onDelete, onKeep }: Props) {
  return (
    <Screen title={hasReplies ? "Delete your answers?" : "Leave this survey?"}>
      <p>
        {hasReplies
          ? "They haven’t been sent, and can’t be brought back."
          : "The address that you gave for its reward will be forgotten."}{" "}
        You can start again while the survey is open.
      </p>
      <Problem of={problem} />
      <Actions>
        <Button onClick={onKeep}>No, go back</Button>
        <div class="row apart">
          <Button isQuiet onClick={onDelete}>
            {hasReplies ? "Yes, delete them" : "Yes, leave"}
          </Button>
        </div>
      </Actions>
    </Screen>
  );
}
