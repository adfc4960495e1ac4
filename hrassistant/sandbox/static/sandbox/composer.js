import { $, el, words } from "./dom.js";
import { askFor } from "./prompt.js";

// Cells copied from a spreadsheet: several lines, each with a tab.
const TABLE = /^(?:[^\t\n]*\t.*\r?\n)+[^\t\n]*\t.*\s*$/;

// Wires a message box. `send(fields, files)` resolves to whether it worked; if not, the draft stays.
export function composer(form, send) {
  const [box, picker] = [$("textarea", form), $("input[type=file]", form)];
  // Each has a `name`, and is a file or holds the `fields` of a forward or a table.
  let extras = [];

  function setExtras(chosen) {
    extras = chosen;
    const chips = extras.map((extra) => {
      const onclick = () => setExtras(extras.filter((other) => other !== extra));
      const ariaLabel = `${words.remove} ${extra.name}`;
      return el("button", { type: "button", className: "chip", ariaLabel, onclick }, `${extra.name} ×`);
    });
    $(".drafted-files", form).replaceChildren(...chips);
  }

  // As in Slack, a message holds one forward and one table.
  function quote(name, fields) {
    setExtras([...extras.filter((other) => !other.fields || other.name !== name), { name, fields }]);
    box.focus();
  }

  async function forward() {
    const fields = await askFor(words.forward, words.add, [
      { name: "forward_author", label: words.author },
      { name: "forward_text", label: words.theirMessage, multiline: true },
    ]);
    if (fields) quote(words.forwarded, fields);
  }

  function paste(event) {
    const table = event.clipboardData.getData("text/plain");
    if (!TABLE.test(table)) return attach(event, event.clipboardData.files);
    event.preventDefault();
    quote(words.table, { table });
  }

  function attach(event, added) {
    if (!added.length) return;
    event.preventDefault();
    setExtras([...extras, ...added]);
    picker.value = "";
    box.focus();
  }

  $(".attach", form).onclick = () => picker.click();
  picker.onchange = (event) => attach(event, picker.files);
  $(".forward", form).onclick = forward;
  box.onpaste = paste;
  form.parentElement.ondragover = (event) => event.preventDefault();
  form.parentElement.ondrop = (event) => attach(event, event.dataTransfer.files);

  box.onkeydown = (event) => {
    // Enter also confirms a word in a Chinese input method, which Safari reports only as key code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };

  form.onsubmit = async (event) => {
    event.preventDefault();
    const [text, attached] = [box.value, extras];
    if (!text.trim() && !attached.length) return;
    box.value = "";
    setExtras([]);
    const fields = Object.assign({ text }, ...attached.map((extra) => extra.fields));
    if (await send(fields, attached.filter((extra) => !extra.fields))) return;
    box.value = text + box.value;
    setExtras([...attached, ...extras]);
  };
}
