import { composer } from "./composer.js";
import { $, avatar, el, words } from "./dom.js";
import { MessageList } from "./messages.js";
import { showModal } from "./modal.js";
import { askFor } from "./prompt.js";
import { act, conversationOf, post } from "./server.js";
import { currentTab, selectTab, showHome, wireTabs } from "./tabs.js";

const POLL_MS = { busy: 400, idle: 1500 };
const BUSY_FOR_MS = 20_000;

const people = JSON.parse($("#people-data").textContent);
const mainList = new MessageList($("#messages"));
const threadList = new MessageList($("#thread-messages"));
const uploadSwitch = $("#break-uploads");
const state = { person: null, thread: null, messages: [], newest: null, busyUntil: 0, newestRequest: 0 };

const me = () => state.person.slack_user_id;
const openPanel = (name) => (document.body.dataset.panel = name);

function draw() {
  const { person, messages, thread } = state;
  mainList.show(messages.filter((each) => !each.thread_ts), messages, { person, press, edit, openThread });
  const inThread = messages.filter((each) => thread && [each.ts, each.thread_ts].includes(thread));
  threadList.show(inThread, [], { person, press, edit });
}

async function refresh() {
  const request = ++state.newestRequest;
  const seen = await conversationOf(me());
  // An answer that was overtaken may belong to the person who was picked before.
  if (!seen || request !== state.newestRequest) return;
  const newest = seen.messages.at(-1)?.ts ?? "";
  if (currentTab() === "home" && state.newest !== null && newest !== state.newest) $("#unread").hidden = false;
  Object.assign(state, { messages: seen.messages, newest });
  draw();
  showHome(seen.home, (block_id, action_id) => changed(act("click", { user: me(), ts: "", block_id, action_id })));
  $("#uploads-notice").hidden = !seen.uploads_broken;
  $("#retry-notice").hidden = !seen.awaiting_retry;
  if (uploadSwitch && !uploadSwitch.disabled) uploadSwitch.checked = seen.uploads_broken;
  showModal(seen.modal, {
    submit: (values, hash) => changed(act("submit", { user: me(), values, hash })),
    close: () => changed(act("close_modal", { user: me() })),
  });
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, Date.now() < state.busyUntil ? POLL_MS.busy : POLL_MS.idle);
}

async function changed(request) {
  const answer = await request;
  state.busyUntil = Date.now() + BUSY_FOR_MS;
  await refresh();
  return answer !== null;
}

function send(fields, files) {
  (fields.thread_ts ? threadList : mainList).toEnd();
  return changed(post("send", { user: me(), ...fields }, files));
}

function press(ts, block_id, action_id) {
  // The answer to a click arrives at the end, which may be far below the button.
  (state.messages.find((each) => each.ts === ts)?.thread_ts ? threadList : mainList).toEnd();
  changed(act("click", { user: me(), ts, block_id, action_id }));
}

async function edit({ ts, typed }) {
  const user = me();
  const fields = await askFor(words.edit, words.save, [{ name: "text", label: words.yourMessage, value: typed, multiline: true }]);
  if (fields) changed(act("edit", { user, ts, ...fields }));
}

function openThread(ts) {
  state.thread = ts;
  openPanel("thread");
  draw();
  threadList.toEnd();
  $("#thread-composer textarea").focus();
}

function openTab(tab) {
  selectTab(tab);
  changed(act("open_home", { user: me(), tab }));
}

function become(person) {
  openPanel("");
  if (person === state.person) return;
  Object.assign(state, { person, thread: null, messages: [], newest: null, newestRequest: state.newestRequest + 1 });
  history.replaceState(null, "", `#${me()}`);
  $("#identity").textContent = [`${words.youAre} ${person.name}`, person.region].filter(Boolean).join(" · ");
  for (const row of document.querySelectorAll(".person")) row.ariaCurrent = String(row.value === me());
  const chip = (text) => el("button", { className: "chip", onclick: () => send({ text }) }, text);
  $("#suggestions").replaceChildren(...person.suggestions.map(chip));
  draw();
  mainList.toEnd();
  showHome(null);
  $("#unread").hidden = true;
  openTab(currentTab());
}

function personRow(person) {
  const label = el("span", {}, el("strong", {}, person.name), el("small", {}, person.note || person.region));
  const properties = { className: "person", value: person.slack_user_id, onclick: () => become(person) };
  return el("button", properties, avatar(person), label);
}

function listPeople() {
  for (const tenant of new Set(people.map((person) => person.tenant))) {
    $("#people").append(el("h2", {}, tenant), ...people.filter((person) => person.tenant === tenant).map(personRow));
  }
  $("#find-person")?.addEventListener("input", ({ target }) => {
    for (const row of document.querySelectorAll(".person")) {
      row.hidden = !row.textContent.toLowerCase().includes(target.value.toLowerCase());
    }
  });
}

function wireTour() {
  for (const prompt of document.querySelectorAll("#tour [data-region]")) {
    const { region, text, sample } = prompt.dataset;
    prompt.onclick = () => {
      selectTab("messages");
      become(people.find((person) => person.region === region));
      send({ text, sample });
    };
  }
  uploadSwitch?.addEventListener("change", async () => {
    uploadSwitch.disabled = true;
    await changed(post("uploads", { broken: uploadSwitch.checked }));
    uploadSwitch.disabled = false;
  });
}

function firstPerson() {
  const tourStart = $("#tour [data-region]")?.dataset.region;
  const linked = people.find((person) => `#${person.slack_user_id}` === location.hash);
  return linked ?? people.find((person) => person.region === tourStart) ?? people[0];
}

composer($("#composer"), send);
composer($("#thread-composer"), (fields, files) => send({ ...fields, thread_ts: state.thread }, files));
$("#show-people").onclick = () => openPanel("people");
$("#show-tour").onclick = () => openPanel("tour");
$("#lightbox").onclick = () => $("#lightbox").close();
for (const closer of document.querySelectorAll(".close, #scrim")) closer.onclick = () => openPanel("");
listPeople();
wireTour();
wireTabs(openTab);
become(firstPerson());
poll();
