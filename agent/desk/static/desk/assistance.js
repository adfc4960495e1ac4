"use strict";

// Drafts and translations live only in this page. What the model wrote is always set as text.
{
  const root = document.getElementById("case");
  const byId = (id) => document.getElementById(id);
  const translations = new Map();
  let before = "";
  let sources = [];

  const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

  async function ask(button, status, fields) {
    const csrfmiddlewaretoken = root.querySelector("[name=csrfmiddlewaretoken]").value;
    button.disabled = true;
    status.replaceChildren(element("p", "desk-quiet", root.dataset.working));
    const body = new URLSearchParams({ csrfmiddlewaretoken, ...fields });
    const answer = await fetch(root.dataset.assist, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: root.dataset.failed }));
    button.disabled = false;
    if (answer.error) status.replaceChildren(element("p", "desk-late", answer.error));
    return answer.error ? null : answer;
  }

  function source([title, words]) {
    const details = element("details", "desk-exchange", "");
    details.append(element("summary", "", title), element("p", "desk-text", words));
    return details;
  }

  // `replaced` is the text that the suggestion stands in for. Anything else in the box stays, above it.
  async function suggest(button, fields, replaced) {
    const [reply, status] = [byId("text"), byId("suggestion")];
    const answer = await ask(button, status, fields);
    if (!answer) return;
    before = reply.value;
    reply.value = [before === replaced ? "" : before.trim(), answer.text].filter(Boolean).join("\n\n");
    reply.rows = Math.min(Math.max(reply.value.split("\n").length + 3, 5), 16);
    byId("undo-suggestion").hidden = !before;
    // A translated draft still has to be checked against its passages.
    if (fields.do === "draft") sources = answer.sources;
    const cited = sources.filter((_, at) => fields.do === "draft" || before.includes(`[${at + 1}]`));
    status.replaceChildren(element("p", "desk-notice", answer.caution), ...cited.map(source));
    reply.focus();
  }

  function showTranslations() {
    for (const [id, { text, caution }] of translations) {
      const parts = [element("p", "desk-text", text), element("p", "desk-quiet", caution)];
      root.querySelector(`[data-message="${id}"]`)?.replaceChildren(...parts);
    }
  }

  root.addEventListener("click", async ({ target }) => {
    const place = target.matches(".desk-translation button") && target.parentElement;
    if (place) {
      const answer = await ask(target, place.lastElementChild, { message: place.dataset.message });
      if (answer) translations.set(place.dataset.message, answer);
      showTranslations();
    } else if (target.id === "draft-reply") {
      suggest(target, { do: "draft", text: byId("open-question").value }, "");
    } else if (target.id === "translate-reply") {
      suggest(target, { do: "translate_reply", text: byId("text").value }, byId("text").value);
    } else if (target.id === "undo-suggestion") {
      byId("text").value = before;
      byId("suggestion").replaceChildren();
      target.hidden = true;
    }
  });
  root.addEventListener("refreshed", showTranslations);
}
