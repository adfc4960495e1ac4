"use strict";

const POLL_MILLISECONDS = 4000;

// While messages are on their way.
async function poll() {
  if (!document.querySelector("#standing[data-moving]")) return;
  try {
    const response = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const id of ["standing", "counts", "records"]) {
      const [shown, latest] = [document.getElementById(id), fresh.getElementById(id)];
      if (shown && latest && !shown.isEqualNode(latest)) shown.replaceWith(latest);
    }
  } catch {
    // The server may be restarting. The next poll asks again.
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

setTimeout(poll, POLL_MILLISECONDS);
