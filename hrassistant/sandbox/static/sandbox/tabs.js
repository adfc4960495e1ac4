import { $, el, words } from "./dom.js";
import { paragraph } from "./messages.js";

const tabs = [...document.querySelectorAll("[role=tab]")];
let drawnHome;

export const currentTab = () => $("[role=tab][aria-selected=true]").value;

export function selectTab(name) {
  for (const tab of tabs) {
    const isPicked = tab.value === name;
    Object.assign(tab, { ariaSelected: String(isPicked), tabIndex: isPicked ? 0 : -1 });
    $(`#${tab.getAttribute("aria-controls")}`).hidden = !isPicked;
  }
  if (name === "messages") $("#unread").hidden = true;
}

export function wireTabs(open) {
  tabs.forEach((tab, index) => {
    tab.onclick = () => open(tab.value);
    tab.onkeydown = ({ key }) => {
      const next = tabs[index + { ArrowLeft: -1, ArrowRight: 1 }[key]];
      next?.focus();
      next?.click();
    };
  });
}

export function showHome(home, press) {
  const key = JSON.stringify(home);
  if (key === drawnHome) return;
  drawnHome = key;
  const content = home?.paragraphs.map((each) => paragraph(each, press));
  $("#home").replaceChildren(...(content ?? [el("p", { className: "context" }, words.noHome)]));
}
