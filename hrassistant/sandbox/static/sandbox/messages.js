import { $, avatar, el, words } from "./dom.js";
import { fileUrl } from "./server.js";

const EMOJI = {
  eyes: "👀", hourglass: "⌛", hourglass_flowing_sand: "⏳", white_check_mark: "✅", warning: "⚠️", x: "❌",
  "+1": "👍", "-1": "👎", thumbsup: "👍", thumbsdown: "👎", wave: "👋", mag: "🔍", paperclip: "📎", lock: "🔒",
  thinking_face: "🤔", page_facing_up: "📄", books: "📚", information_source: "ℹ️", speech_balloon: "💬",
};
const STYLE_TAGS = { bold: "strong", italic: "em", strike: "s", code: "code" };
const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const SAME_BURST_SECONDS = 120;

const emoji = (name) => (Object.hasOwn(EMOJI, name) ? EMOJI[name] : `:${name}:`);

function link(url, className, content) {
  if (!SAFE_LINK.test(url)) return el("span", { className }, content);
  return el("a", { href: url, className, target: "_blank", rel: "noopener noreferrer" }, content);
}

function span(data) {
  let node = data.emoji ? emoji(data.emoji) : data.text;
  for (const [style, tag] of Object.entries(STYLE_TAGS)) if (data[style]) node = el(tag, {}, node);
  if (data.mention) return el("span", { className: "mention" }, node);
  return data.url ? link(data.url, "", node) : node;
}

function button(data, press) {
  const className = `button ${data.style ?? ""}`;
  const label = data.text.text.replace(/:([a-z0-9_+-]+):/g, (_, name) => emoji(name));
  const element = data.url ? link(data.url, className, label) : el("button", { className, type: "button" }, label);
  element.onclick = () => (!data.confirm || confirm(data.confirm.text.text)) && press(data.action_id);
  return element;
}

export function paragraph(data, press = () => {}) {
  if (data.kind === "divider") return el("hr");
  if (data.kind === "buttons") {
    const buttons = data.buttons.map((each) => button(each, (actionId) => press(data.block_id, actionId)));
    return el("div", { className: "buttons" }, buttons);
  }
  const marker = data.marker && el("span", { className: "marker" }, data.marker);
  const element = el("div", { className: data.kind }, marker, el("span", {}, data.spans.map(span)));
  if (data.indent) marker.style.marginLeft = `${data.indent * 1.5}em`;
  if (data.quoted) element.classList.add("quote");
  return element;
}

function download(file) {
  const size = el("small", {}, `${Math.ceil(file.size / 1024).toLocaleString()} KB`);
  return el("a", { className: "file", href: fileUrl(file), download: file.name }, el("strong", {}, file.title), size);
}

function attachment(file) {
  if (!PICTURE.test(file.mimetype)) return download(file);
  const picture = el("img", { src: fileUrl(file), alt: file.title });
  const enlarge = el("button", { type: "button" }, picture);
  const figure = el("figure", {}, el("figcaption", {}, file.title), enlarge);
  picture.onerror = () => figure.replaceWith(download(file));
  enlarge.onclick = () => {
    Object.assign($("#lightbox img"), { src: picture.src, alt: picture.alt });
    $("#lightbox").showModal();
  };
  return figure;
}

function heading(message, person) {
  const time = new Date(message.ts * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const badge = message.from_bot && el("span", { className: "badge" }, words.app);
  return el("header", {}, el("strong", {}, message.from_bot ? words.assistant : person.name), badge, el("time", {}, time));
}

function quoted({ author, paragraphs, rows }) {
  const cells = (row) => row.map((cell) => el("td", {}, cell));
  if (rows) return el("table", { className: "pasted" }, rows.map((row) => el("tr", {}, cells(row))));
  return el("div", { className: "quote" }, el("strong", {}, author), paragraphs.map((each) => paragraph(each)));
}

function threadLink({ message, replies }, openThread) {
  if (!openThread || message.ephemeral) return null;
  const label = replies === 0 ? words.reply : replies === 1 ? words.oneReply : `${replies} ${words.replies}`;
  return el("button", { className: replies ? "replies" : "reply", onclick: () => openThread(message.ts) }, label);
}

function article(row, { person, press, edit, openThread }) {
  const { message, continues } = row;
  const face = message.from_bot ? el("span", { className: "avatar bot" }) : avatar(person);
  const content = el(
    "div",
    { className: "content" },
    message.ephemeral && el("div", { className: "context" }, words.onlyYou),
    !continues && heading(message, person),
    message.paragraphs.map((each) => paragraph(each, (blockId, actionId) => press(message.ts, blockId, actionId))),
    message.is_edited && !message.from_bot && el("div", { className: "context" }, words.edited),
    message.quoted.map(quoted),
    message.files.map(attachment),
    message.reactions.map((name) => el("span", { className: "reaction", title: `:${name}:` }, `${emoji(name)} 1`)),
    row.replies > 0 && threadLink(row, openThread),
    el(
      "div",
      { className: "actions" },
      !message.from_bot && el("button", { className: "reply", onclick: () => edit(message) }, words.edit),
      row.replies === 0 && threadLink(row, openThread),
    ),
  );
  const className = `message ${message.from_bot ? "from-bot" : "from-person"} ${continues ? "continues" : ""}`;
  return el("article", { className, tabIndex: -1 }, continues ? el("span") : face, content);
}

function continuesFrom(previous, message) {
  if (!previous || previous.ephemeral || message.ephemeral) return false;
  return previous.from_bot === message.from_bot && message.ts - previous.ts < SAME_BURST_SECONDS;
}

// A list that redraws only what changed, so that selections and pictures survive each poll.
export class MessageList {
  #drawn = new Map();
  #followsEnd = true;

  constructor(element) {
    this.element = element;
    this.scroller = element.closest(".scroller");
    let lastTop = 0;
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, scrollHeight, clientHeight } = this.scroller;
      // A picture that loads also moves the end away, so only scrolling up stops the following.
      if (scrollHeight - scrollTop - clientHeight < 40) this.#followsEnd = true;
      else if (scrollTop < lastTop) this.#followsEnd = false;
      lastTop = scrollTop;
    });
    const resizes = new ResizeObserver(() => this.#followsEnd && this.toEnd());
    resizes.observe(element);
    resizes.observe(this.scroller);
  }

  toEnd() {
    this.#followsEnd = true;
    this.scroller.scrollTop = this.scroller.scrollHeight;
  }

  show(messages, everything, context) {
    const drawn = new Map();
    messages.forEach((message, index) => {
      const replies = everything.filter((other) => other.thread_ts === message.ts).length;
      const row = { message, replies, continues: continuesFrom(messages[index - 1], message) };
      const key = JSON.stringify(row);
      drawn.set(key, this.#drawn.get(key) ?? article(row, context));
    });
    for (const [key, element] of this.#drawn) if (!drawn.has(key)) element.remove();
    [...drawn.values()].forEach((element, index) => {
      if (this.element.children[index] !== element) this.element.insertBefore(element, this.element.children[index]);
    });
    this.#drawn = drawn;
  }
}
