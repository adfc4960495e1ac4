import { $, el, words } from "./dom.js";
import { paragraph } from "./messages.js";

const INPUT_TYPES = { plain_text_input: "text", number_input: "number", datepicker: "date" };

const dialog = $("#modal");
const shown = { view: null, outcome: null };

function boxes({ block_id: name, element }, value) {
  const type = element.type === "checkboxes" ? "checkbox" : "radio";
  return element.options.map((option) => {
    const checked = value.split("\n").includes(option.value);
    return el("label", {}, el("input", { type, name, value: option.value, checked }), option.text.text);
  });
}

function control({ block_id: name, element, label }, value) {
  const properties = { name, ariaLabel: label.text };
  if (element.type === "static_select") {
    const blank = el("option", { value: "" }, element.placeholder?.text ?? words.select);
    const options = element.options.map((option) => el("option", { value: option.value }, option.text.text));
    return Object.assign(el("select", properties, blank, options), { value });
  }
  const field = element.multiline ? el("textarea") : el("input", { type: INPUT_TYPES[element.type] });
  if (element.max_length) field.maxLength = element.max_length;
  if (element.is_decimal_allowed) field.step = "any";
  if (element.type === "datepicker") field.max = "9999-12-31";
  return Object.assign(field, properties, { value, placeholder: element.placeholder?.text ?? "", autocomplete: "off" });
}

function field({ block }, view) {
  const hasBoxes = ["checkboxes", "radio_buttons"].includes(block.element.type);
  const controls = (hasBoxes ? boxes : control)(block, view.values[block.block_id]);
  const notes = el(
    "div",
    { id: `notes-${block.block_id}` },
    el("div", { className: "error" }),
    block.hint && el("div", { className: "context" }, block.hint.text),
  );
  const legend = el("legend", {}, block.label.text, block.optional && el("small", {}, ` ${words.optional}`));
  const set = el("fieldset", { oninput: () => mark(set, "") }, legend, controls, notes);
  set.dataset.block = block.block_id;
  for (const each of set.elements) {
    each.setAttribute("aria-describedby", notes.id);
    each.ariaRequired = String(!block.optional);
  }
  return set;
}

function mark(set, error) {
  $(".error", set).textContent = error;
  for (const each of set.elements) each.ariaInvalid = String(Boolean(error));
}

function showErrors(errors) {
  for (const set of dialog.querySelectorAll("fieldset")) mark(set, errors[set.dataset.block] ?? "");
  const first = $("[aria-invalid=true]", dialog);
  first?.focus();
  first?.closest("fieldset").scrollIntoView({ block: "nearest" });
}

// What Slack's client checks by itself, before the application hears of the submission.
function faultIn(block, value, form) {
  const input = form.elements[block.block_id];
  if (input.validity && !input.validity.valid) return input.type === "date" ? words.notADate : words.notANumber;
  return block.optional || value.trim() ? "" : words.required;
}

function send(view, form, submit) {
  const [data, values, faults] = [new FormData(form), {}, {}];
  for (const { block } of view.paragraphs.filter((each) => each.kind === "input")) {
    const typed = data.getAll(block.block_id).join("\n");
    // The browser takes ".5" and "1e2" for numbers, and Slack sends plain decimals.
    values[block.block_id] = typed && block.element.type === "number_input" ? String(Number(typed)) : typed;
    faults[block.block_id] = faultIn(block, typed, form);
  }
  showErrors(faults);
  if (Object.values(faults).some(Boolean)) return;
  shown.outcome = null;
  submit(values, view.hash);
}

function formOf(view, { submit, close }) {
  const cross = el("button", { type: "button", className: "icon", ariaLabel: words.closeWindow, onclick: close }, "✕");
  const title = el("h2", { id: "modal-title" }, view.title.text);
  const content = view.paragraphs.map((each) => (each.kind === "input" ? field(each, view) : paragraph(each)));
  const form = el(
    "form",
    { noValidate: true },
    el("header", {}, el("span", { className: "avatar bot" }), title, cross),
    el("p", { className: "trouble", role: "alert", hidden: true }),
    el("div", { className: "scroller", tabIndex: -1 }, content),
    el(
      "footer",
      {},
      el("button", { type: "button", className: "button", onclick: close }, view.close?.text ?? words.cancel),
      view.submit && el("button", { className: "button primary" }, view.submit.text),
    ),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    send(view, form, submit);
  };
  // The second half of a double click must not land on the next step, whose button is in the same place.
  let wasClicked = false;
  $("footer", form).onclick = (event) => {
    if (event.detail > 1 && !wasClicked) event.preventDefault();
    else wasClicked = true;
  };
  form.onkeydown = (event) => {
    if (!view.submit || event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  return form;
}

function replace(view, handlers) {
  dialog.replaceChildren(...(view ? [formOf(view, handlers)] : []));
  dialog.oncancel = handlers.close;
  if (!view) return dialog.close();
  if (!dialog.open) dialog.showModal();
  // Never the submit button: the Enter that sent one step must not also confirm the next.
  ($("fieldset :is(input, textarea, select)", dialog) ?? $(".scroller", dialog)).focus({ preventScroll: true });
}

// Called at every poll, so it redraws only for a new view or a new answer, and what is being typed stays.
export function showModal(view, handlers) {
  const key = view ? `${view.id} ${view.hash}` : null;
  if (key !== shown.view) {
    Object.assign(shown, { view: key, outcome: null });
    replace(view, handlers);
  }
  if (!view) return;
  const { errors = {}, trouble = "" } = view.is_submitting ? {} : view;
  $("form", dialog).classList.toggle("submitting", Boolean(view.is_submitting));
  const outcome = JSON.stringify([errors, trouble]);
  if (outcome === shown.outcome) return;
  shown.outcome = outcome;
  Object.assign($(".trouble", dialog), { textContent: trouble, hidden: !trouble });
  showErrors(errors);
}
