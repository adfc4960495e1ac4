"use strict";

const POLL_MILLISECONDS = 3000;
let focused = null;

// Until Slack has had its say on every reply.
async function poll() {
  if (!document.querySelector("#results[data-pending]")) return;
  try {
    const response = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("results");
    if (fresh) document.getElementById("results").replaceWith(fresh);
  } catch {
    // The server may be restarting. The next poll asks again.
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("textarea")) focused = target;
});

document.getElementById("saved-reply")?.addEventListener("change", ({ target }) => {
  const field = focused ?? document.getElementById(/\p{Script=Han}/u.test(target.value) ? "text-zh" : "text-en");
  field.setRangeText(target.value, field.selectionStart, field.selectionEnd, "end");
  target.value = "";
  field.focus();
});

setTimeout(poll, POLL_MILLISECONDS);
