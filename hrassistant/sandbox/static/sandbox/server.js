import { toast, words } from "./dom.js";

const { base, csrf } = document.body.dataset;

// Signing in to the admin in another tab renews the token.
const token = () => document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? csrf;

export const fileUrl = (file) => `${base}files/${file.id}`;

// Resolves to the answer, or to null once the person has been told what went wrong.
async function request(path, options) {
  try {
    const response = await fetch(base + path, options);
    const answer = await response.json();
    if (response.ok) return answer;
    toast(answer.error);
  } catch {
    toast(words.offline);
  }
  return null;
}

export const conversationOf = (user) => request(`conversation?${new URLSearchParams({ user })}`);

export function post(path, fields, files = []) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value ?? "");
  for (const file of files) body.append("files", file);
  return request(path, { method: "POST", body, headers: { "X-CSRFToken": token() } });
}

export const act = (operation, details) => post(`act/${operation}`, { arguments: JSON.stringify(details) });
