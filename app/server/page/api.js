// Talking to the server, and telling the user how it went.

import { $ } from "./dom.js";

export async function api(method, path, body) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body === undefined || body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer. Is it still running?");
  });
  $("login").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(token ? "That token is wrong." : "Enter the server's token.");
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

let fading;

function say(message, isError = false, lasting = false) {
  clearTimeout(fading);
  Object.assign($("status"), { textContent: message ?? "", hidden: !message, className: isError ? "error" : "" });
  if (!isError && !lasting) fading = setTimeout(() => ($("status").hidden = true), 4000);
}

let last = Promise.resolve();
let running = 0;

// An event handler that runs `work` after all earlier ones, and shows the message that it returns or throws.
export function task(work, doing = "Working…") {
  return (event) => {
    event?.preventDefault();
    document.body.ariaBusy = String(++running > 0);
    last = last.then(async () => {
      const slow = setTimeout(() => say(doing, false, true), 400);
      try {
        say(await work(event));
      } catch (error) {
        say(error.message, true);
      }
      clearTimeout(slow);
      document.body.ariaBusy = String(--running > 0);
    });
  };
}
