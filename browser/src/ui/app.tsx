/** Chooses the screen, from the address's fragment and whether the wallet is open. */

import { useState } from "preact/hooks";
import type { Settings } from "../settings.ts";
import { invitationIn } from "../wallet/enrolment.ts";
import { Wallet } from "../wallet/wallet.ts";
import { Entrance } from "./entrance.tsx";
import { useFragment } from "./hooks.ts";
import { DamagedLink, Joining } from "./joining.tsx";
import { Warning } from "./parts.tsx";
import { Backup, Connection, Limits, Memberships, Menu, Merge } from "./settings.tsx";
import { Surveys } from "./surveys.tsx";

const PAGES = new Map([
  ["#settings", Menu as typeof Backup],
  ["#details", Memberships],
  ["#backup", Backup],
  ["#restore", Merge],
  ["#limits", Limits],
  ["#connection", Connection],
]);

interface Props {
  settings: Settings;
  hasWallet: boolean;
}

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
  const fragment = useFragment();
  const invitation = invitationIn(fragment);

  if (invitation === "damaged") return <DamagedLink />;
  if (!wallet) {
    return (
      <Entrance
        hasWallet={hasWallet}
        isInvited={invitation !== null}
        onOpen={(store) => setWallet(new Wallet(store, settings))}
      />
    );
  }
  if (invitation) return <Joining key={fragment} wallet={wallet} invitation={invitation} />;
  const Page = PAGES.get(fragment);
  if (Page) return <Page wallet={wallet} />;
  const chosen = /^#survey=(\d+)$/.exec(fragment)?.[1];
  return <Surveys wallet={wallet} chosen={chosen ? Number(chosen) : null} />;
}
