"use strict";

const POLL_MILLISECONDS = 3000;
const page = document.getElementById("case");
const news = document.getElementById("news");
const text = document.getElementById("text");
const conversation = () => document.getElementById("conversation");
let seen = conversation().dataset.seen;

function markAsSeen(message) {
  seen = message;
  for (const field of page.querySelectorAll("input[name=seen]")) field.value = seen;
  news.hidden = seen === conversation().dataset.seen;
}

// What has been typed or chosen and not sent, leaving out the form that is being sent.
function drafts(except) {
  const served = (field) => field.defaultValue ?? (field.querySelector("[selected]") ?? field.options[0]).value;
  const isChanged = (field) => field.value !== served(field) || field.matches("#text, #note");
  const fields = [...page.querySelectorAll("textarea[id], select[name][id]")];
  const unsent = fields.filter((field) => field.form !== except && field.value && isChanged(field));
  return Object.fromEntries(unsent.map((field) => [field.id, field.value]));
}

function restore(values) {
  for (const [id, value] of Object.entries(values)) {
    const field = document.getElementById(id);
    if (!field || field.value === value) continue;
    field.value = value;
    field.closest("details")?.setAttribute("open", "");
  }
}

// Any button reloads the page, so the other forms' drafts ride along and are put back.
function keepDrafts(except) {
  sessionStorage.setItem(`drafts:${page.dataset.news}`, JSON.stringify(drafts(except)));
}

function replace(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const part = template.content.firstElementChild;
  document.getElementById(part.id).replaceWith(part);
}

// The reply's form is never replaced, so its attachments stay as they are.
async function poll() {
  try {
    if (document.hidden) return;
    const response = await fetch(`${page.dataset.news}?version=${conversation().dataset.version}`);
    const { html, parts, canReply, question } = response.ok && !response.redirected ? await response.json() : {};
    if (!html) return;
    if (canReply && !text) {
      keepDrafts();
      return location.assign(location.pathname);
    }
    const [typed, focused] = [drafts(), document.activeElement.id];
    [html, ...parts].forEach(replace);
    // A field that nobody has typed in follows its default.
    document.getElementById("open-question")?.replaceChildren(question);
    restore(typed);
    document.getElementById(focused)?.focus({ preventScroll: true });
    markAsSeen(seen);
    page.dispatchEvent(new Event("refreshed"));
  } catch {
    // The server may be restarting. The next poll asks again.
  } finally {
    setTimeout(poll, POLL_MILLISECONDS);
  }
}

document.getElementById("saved-reply")?.addEventListener("change", ({ target }) => {
  text.setRangeText(target.value, text.selectionStart, text.selectionEnd, "end");
  target.value = "";
  text.focus();
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  keepDrafts(event.target);
});

restore(JSON.parse(sessionStorage.getItem(`drafts:${page.dataset.news}`) ?? "{}"));
sessionStorage.removeItem(`drafts:${page.dataset.news}`);
news.querySelector("button").addEventListener("click", () => markAsSeen(conversation().dataset.seen));
setTimeout(poll, POLL_MILLISECONDS);
