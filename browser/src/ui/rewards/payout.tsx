/** Where a reward will go, and the step that keeps it safe if that is this wallet. */

import type { Survey } from "../../protocol/survey/survey.ts";
import { entryFor } from "../../wallet/records/state.ts";
import type { Store } from "../../wallet/records/store.ts";
import { whereaboutsOf } from "../../wallet/rewards/rewards.ts";
import { useLoaded } from "../hooks.ts";
import { Button, Field, Form, Screen } from "../parts.tsx";
import { type BackupSource, SavingBackup } from "../wallet/backups.tsx";

/** Says whom the stored response pays. One from a backup may not pay what was chosen here. */
export function Payee({ store, survey: { opening } }: { store: Store; survey: Survey }) {
  const { value: contents } = useLoaded(() => store.read());
  const recipient = contents && entryFor(contents.state, opening.scope)?.response?.recipient;
  if (!contents || !recipient || opening.terms.reward === 0n) return null;
  const isChosen = whereaboutsOf(opening.scope, contents).place === "chosen";
  return (
    <p>The reward goes to {isChosen ? recipient : "this wallet"}, and that can’t be changed.</p>
  );
}

interface SafekeepingProps {
  source: BackupSource;
  onSafe: () => void;
  onChoosePayout: () => void;
  onBack: () => void;
}

/** The step of Send that keeps a reward from depending on this browser's storage. */
export function Safekeeping({ source, onSafe, onChoosePayout, onBack }: SafekeepingProps) {
  const others = (
    <>
      <Button isQuiet onClick={onChoosePayout}>
        Pay my own address instead
      </Button>
      <Button isQuiet onClick={onBack}>
        Back
      </Button>
    </>
  );
  return (
    <SavingBackup
      source={source}
      title="First, keep your reward safe"
      confirmation="I have it. Send"
      onConfirmed={onSafe}
      others={others}
    >
      Your answers aren’t sent yet. Your reward may take days to come, and by then this browser may
      have cleared your wallet.
    </SavingBackup>
  );
}

/** Asks for the address that the reward should go to. An empty one keeps it in the wallet. */
export function Payout(props: {
  isSealed: boolean;
  typed: string;
  onChoose: (typed: string) => void;
  onBack: () => void;
}) {
  const back = (
    <Button isQuiet onClick={props.onBack}>
      Back
    </Button>
  );
  return (
    <Screen title="Where should the reward go?">
      <p>
        This wallet is the most private place, but moving the reward on from it costs a fee in
        ether. An address of your own needs no fee, but is shown in public{" "}
        {props.isSealed
          ? "with your sealed answers. Anyone who knows that it is yours can then tell that you took part"
          : "beside your blurred answers. Anyone who knows that it is yours can then tell which answers are yours"}
        , so give a new one that you use for nothing else.
      </p>
      <Form
        submit="Continue"
        busy="Checking…"
        onSubmit={(text) => props.onChoose(text("address"))}
        others={back}
      >
        <Field
          label="Your Ethereum address"
          name="address"
          hint="Leave it empty to keep the reward in this wallet."
          value={props.typed}
          isOptional
        />
      </Form>
    </Screen>
  );
}
