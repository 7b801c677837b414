"use strict";
const PAUSE_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 20000;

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
}

async function refresh() {
  if (!document.hidden) {
    let failed = false;
    try {
      const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
      const reply = await fetch(location.href, { signal, headers: { Accept: "text/html" } });
      // A reorganisation can take a survey away, and then its page must go too.
      failed = !reply.ok && reply.status !== 404;
      if (!failed) show(new DOMParser().parseFromString(await reply.text(), "text/html"));
    } catch {
      failed = true;
    }
    document.getElementById("offline").hidden = !failed;
  }
  setTimeout(refresh, PAUSE_MILLISECONDS);
}

setTimeout(refresh, PAUSE_MILLISECONDS);
