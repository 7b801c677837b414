/** Starts the wallet, if this browser can keep it safe. */

import { render } from "preact";
import { Refusal } from "./errors.ts";
import { readSettings } from "./settings.ts";
import { Preview } from "./ui/answering/preview.tsx";
import { App } from "./ui/app.tsx";
import { asRefusal } from "./ui/hooks.ts";
import { Problem, Screen } from "./ui/parts.tsx";
import { Store } from "./wallet/records/store.ts";
import { previewOf } from "./wallet/review/preview.ts";

function checkBrowser(): void {
  // A static host may not send the header that forbids framing.
  if (self !== top) throw new Refusal("framed", "Open this page in a tab of its own.");
  if (!isSecureContext) {
    throw new Refusal("insecure-page", "This page needs an https:// address. Tell the organiser.");
  }
  if (!("locks" in navigator && "WebAssembly" in self && "canParse" in URL)) {
    throw new Refusal("old-browser", "This browser lacks features that it needs. Try a newer one.");
  }
}

async function firstScreen() {
  try {
    const pinned = JSON.parse(document.getElementById("settings")?.textContent ?? "");
    if (pinned.preview) return <Preview review={previewOf(pinned.preview)} />;
    checkBrowser();
    const settings = readSettings(pinned, import.meta.url);
    return <App settings={settings} hasWallet={await Store.exists()} />;
  } catch (error) {
    return (
      <Screen title="The wallet can’t start">
        <Problem of={asRefusal(error)} />
      </Screen>
    );
  }
}

const main = document.querySelector("main") ?? document.body;
const screen = await firstScreen();
main.replaceChildren();
render(screen, main);
