import { $, el, words } from "./dom.js";

// Asks for a few texts. Resolves to their values by name, or to null if the person cancels.
export function askFor(title, verb, fields) {
  const dialog = $("#prompt");
  const sets = fields.map(({ name, label, value = "", multiline }) => {
    const control = el(multiline ? "textarea" : "input", { name, value, ariaLabel: label, required: true });
    return el("fieldset", {}, el("legend", {}, label), control);
  });
  const buttons = el(
    "div",
    { className: "buttons" },
    el("button", { type: "button", className: "button", onclick: () => dialog.close() }, words.cancel),
    el("button", { className: "button primary" }, verb),
  );
  const form = el("form", { method: "dialog" }, el("h2", {}, title), sets, buttons);
  dialog.replaceChildren(form);
  dialog.showModal();
  return new Promise((resolve) => {
    form.onsubmit = () => resolve(Object.fromEntries(new FormData(form)));
    dialog.onclose = () => resolve(null);
  });
}
