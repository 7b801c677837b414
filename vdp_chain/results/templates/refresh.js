"use strict";
const PAUSE_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 20000;

let heardAt = new Date();

// Only the parts that changed are replaced, so that a reader keeps their selection and focus.
function show(page) {
  const main = document.querySelector("main");
  const shown = [...main.children];
  const fresh = [...page.querySelector("main").children];
  fresh.forEach((part, place) => {
    if (place >= shown.length) main.append(part);
    else if (!part.isEqualNode(shown[place])) shown[place].replaceWith(part);
  });
  shown.slice(fresh.length).forEach((part) => part.remove());
  document.title = page.title;
  say("notice", page.getElementById("notice").textContent);
  heardAt = new Date();
}

// A screen reader speaks each change, so the same words aren't written twice.
function say(id, words) {
  const notice = document.getElementById(id);
  if (notice.textContent !== words) notice.textContent = words;
  notice.hidden = !words;
}

function offlineWords() {
  const cause = "Can't get fresh figures just now.";
  // The server's own notice has an earlier time.
  if (!document.getElementById("notice").hidden) return cause;
  const time = heardAt.toISOString().slice(0, 16).replace("T", " ");
  return `${cause} These were last updated ${time} UTC.`;
}

async function refresh() {
  if (!document.hidden) {
    let failed = false;
    try {
      const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
      const reply = await fetch(location.href, { signal, headers: { Accept: "text/html" } });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      // A reorganisation can take a survey away, and then its page must go too.
      failed = !reply.ok && reply.status !== 404 && !page.getElementById("catching-up");
      if (!failed) show(page);
    } catch {
      failed = true;
    }
    say("offline", failed ? offlineWords() : "");
  }
  setTimeout(refresh, PAUSE_MILLISECONDS);
}

setTimeout(refresh, PAUSE_MILLISECONDS);
