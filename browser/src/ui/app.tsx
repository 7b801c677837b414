/** Chooses the screen, from the address's fragment and whether the wallet is open. */

import type { FunctionComponent } from "preact";
import { useState } from "preact/hooks";
import { destinationIn, type Invitation, invitationIn } from "../protocol/identity/link.ts";
import type { Settings } from "../settings.ts";
import type { Restored } from "../wallet/records/store.ts";
import { Wallet } from "../wallet/wallet.ts";
import { OneSurvey, reviewFor } from "./answering/survey.tsx";
import { toSurveys, useFragment } from "./hooks.ts";
import { Warning } from "./parts.tsx";
import { Surveys } from "./surveys.tsx";
import { Backup, Merge, RestoreReport } from "./wallet/backups.tsx";
import { ChangedDetails, offerIn } from "./wallet/changed_details.tsx";
import { Disclosed } from "./wallet/disclosed.tsx";
import { Entrance } from "./wallet/entrance.tsx";
import { History } from "./wallet/history.tsx";
import { AnothersSurvey, DamagedLink, Joining } from "./wallet/joining.tsx";
import { ConnectionPage, LimitsPage, Memberships, Menu } from "./wallet/settings.tsx";
import { type Open, useWatch } from "./watch.ts";

const PAGES = new Map<string, FunctionComponent<Open>>([
  ["#settings", Menu],
  ["#history", History],
  ["#details", Memberships],
  ["#told", Disclosed],
  ["#backup", Backup],
  ["#restore", Merge],
  ["#limits", LimitsPage],
  ["#connection", ConnectionPage],
]);

interface Props {
  settings: Settings;
  hasWallet: boolean;
}

/** The whole wallet: its current screen, and a warning if answers could be forged here. */
export function App(props: Props) {
  const { deployments, is_local } = props.settings;
  return (
    <>
      <Current {...props} />
      {deployments.some((each) => each.is_development_key) && !is_local && (
        <Warning>
          This is a trial system, in which answers could be forged and rewards taken.
        </Warning>
      )}
    </>
  );
}

function Current({ settings, hasWallet }: Props) {
  const [wallet, setWallet] = useState<Wallet>();
  const [restored, setRestored] = useState<Restored>();
  const fragment = useFragment();
  const invitation = invitationIn(fragment);

  if (restored) return <RestoreReport restored={restored} onDone={() => setRestored(undefined)} />;
  if (wallet) return <Unlocked wallet={wallet} fragment={fragment} invitation={invitation} />;
  if (invitation === "damaged") return <DamagedLink />;
  return (
    <Entrance
      hasWallet={hasWallet}
      isInvited={invitation !== null}
      onOpen={(store, report) => {
        setRestored(report);
        setWallet(new Wallet(store, settings));
      }}
    />
  );
}

function Unlocked(props: {
  wallet: Wallet;
  fragment: string;
  invitation: Invitation | "damaged" | null;
}) {
  const { wallet, fragment, invitation } = props;
  const open = { wallet, watch: useWatch(wallet) };
  const destination = destinationIn(fragment);
  const [putOff, setPutOff] = useState<bigint>();

  if (invitation === "damaged") return <DamagedLink />;
  if (invitation) {
    return <Joining key={fragment} {...open} invitation={invitation} destination={destination} />;
  }
  const Page = PAGES.get(fragment);
  if (Page) return <Page {...open} />;

  const offer = offerIn(open.watch);
  const review = destination && reviewFor(destination, open);
  const pinned = destination?.surveyor;
  if (review && pinned && review.survey.opening.surveyor.toLowerCase() !== pinned) {
    return <AnothersSurvey />;
  }
  // It doesn't break into a survey that the old details can still answer.
  const isBusy = review && (review.answer || !review.obstacle);
  if (offer && !isBusy && (offer.credential.salt !== putOff || fragment === "#changed")) {
    const later = () => {
      setPutOff(offer.credential.salt);
      if (fragment === "#changed") toSurveys();
    };
    return <ChangedDetails {...open} offer={offer} onLater={later} />;
  }
  return destination ? <OneSurvey {...open} destination={destination} /> : <Surveys {...open} />;
}
