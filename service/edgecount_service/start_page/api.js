// Calls to the server. Addresses are relative, so they work behind a path prefix.

const PLAIN_CAUSES = {
  0: "The server cannot be reached. Check your connection, and try again.",
  401: "The server does not know this key. Check it, and try again.",
  413: "This is more than the server accepts. Try fewer rows, or a compressed or Parquet file.",
  429: "The server has too much work waiting. Try again in a moment.",
  502: "The server is not answering. Try again in a moment.",
  503: "The server is not available just now. Try again in a moment.",
  504: "The server took too long to answer. Try again in a moment.",
  507: "The server has no room left for your files. Ask whoever runs it to free some.",
};

export class Refusal extends Error {
  /** `field` is the id of the control that can mend it. */
  constructor(message, { status = null, field = null } = {}) {
    super(message);
    Object.assign(this, { status, field });
  }
}

export function sentence(text) {
  return text[0].toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

function refusalOf(status, reply) {
  const cause = PLAIN_CAUSES[status] ?? reply?.detail ?? `The server answered with status ${status}.`;
  return new Refusal(sentence(cause), { status, field: status === 401 ? "key" : null });
}

function authorisation() {
  const key = document.getElementById("key").value.trim();
  // A header holds bytes, and the server reads a key as UTF-8.
  const bytes = String.fromCharCode(...new TextEncoder().encode(key));
  return key ? { Authorization: `Bearer ${bytes}` } : {};
}

/** XMLHttpRequest, because fetch does not report an upload's progress. */
export function call(method, path, { body = null, signal, onSent } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const isJson = body !== null && !(body instanceof FormData);
    const headers = { ...authorisation(), ...(isJson && { "Content-Type": "application/json" }) };
    request.open(method, path);
    request.responseType = "json";
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onSent?.(event.loaded / event.total);
    request.onloadend = () => {
      if (signal?.aborted) reject(signal.reason);
      else if (request.status >= 200 && request.status < 300) resolve(request.response);
      else reject(refusalOf(request.status, request.response));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(isJson ? JSON.stringify(body) : body);
  });
}

/** It goes on after the page has closed. If it fails, the thing expires by itself. */
export function erase(path) {
  fetch(path, { method: "DELETE", headers: authorisation(), keepalive: true }).catch(() => {});
}
