/** Where a reward will go, and the step that keeps it safe if that is this wallet. */

import { type BackupSource, SavingBackup } from "./backups.tsx";
import { Button, Field, Form, Screen } from "./parts.tsx";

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

export function Payout(props: {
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
        ether. An address of your own needs no fee, but is shown in public beside your blurred
        answers. Anyone who knows that it is yours can then tell which answers are yours, so give a
        new one that you use for nothing else.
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
