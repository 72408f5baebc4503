// Makes requests to the server, and notices when the network has gone silent.

// A request or a stream that is silent for this long has lost its connection.
// The server writes to a quiet stream every 8 seconds.
export const silenceMs = 18_000;

// The server's root, with any prefix. The pages that use this module are at different depths.
const root = new URL("..", import.meta.url);

export class HTTPError extends Error {
  /** @param {Response} response */
  constructor(response, body = "") {
    super(`the server answered ${response.status}`);
    this.status = response.status;
    this.retryAfter = Number(response.headers.get("Retry-After")) * 1000;
    this.body = body;
  }

  /** @returns {string | undefined} The reason, if it was written for the customer. Any other is in English, for a programmer. */
  get detail() {
    try {
      const { code, detail } = JSON.parse(this.body);
      return code ? detail : undefined;
    } catch {
      return undefined; // a proxy answered
    }
  }
}

export class SilenceError extends Error {}

/**
 * Returns a signal that aborts once there has been no sign of life for too long.
 * @param {AbortSignal} [signal] Aborts the result too.
 * @returns {{signal: AbortSignal, alive: () => void, stop: () => void}}
 */
function watchdog(signal) {
  const silent = new AbortController();
  let timer;
  const stop = () => clearTimeout(timer);
  const alive = () => {
    stop();
    timer = setTimeout(() => silent.abort(new SilenceError("the server has gone silent")), silenceMs);
  };
  alive();
  return { signal: signal ? AbortSignal.any([signal, silent.signal]) : silent.signal, alive, stop };
}

/**
 * Makes a request, and rejects unless it succeeds. Reading the body also fails if it goes silent.
 * @param {string} token
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function request(token, path, { headers, signal, ...options } = {}) {
  const watch = watchdog(signal);
  try {
    headers = { ...headers, ...(token && { Authorization: `Bearer ${token}` }) };
    const response = await fetch(new URL(path, root), { ...options, headers, signal: watch.signal, credentials: "omit" });
    if (!response.ok) throw new HTTPError(response, await response.text());
    if (response.status === 204) {
      watch.stop();
      return response;
    }
    watch.alive();
    const { readable, writable } = new TransformStream({
      transform(chunk, next) {
        watch.alive();
        next.enqueue(chunk);
      },
    });
    response.body.pipeTo(writable).then(watch.stop, watch.stop); // the reader gets any error
    return new Response(readable, response);
  } catch (error) {
    watch.stop();
    throw error;
  }
}

/**
 * Posts a file. It uses XMLHttpRequest, because fetch reports no progress.
 * @param {string} token
 * @param {string} path
 * @param {{body: Blob, signal: AbortSignal, onProgress: (fraction: number) => void}} options
 * @returns {Promise<Response>}
 */
export function upload(token, path, { body, signal, onProgress }) {
  const watch = watchdog(signal);
  return new Promise((resolve, reject) => {
    watch.signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    watch.signal.onabort = () => xhr.abort();
    xhr.upload.onprogress = ({ loaded, total }) => {
      watch.alive();
      onProgress(loaded / total);
    };
    xhr.onerror = xhr.onabort = () => reject(new Error("the upload was cut off"));
    xhr.onload = () => {
      const response = new Response(xhr.responseText || null, { status: xhr.status });
      if (response.ok) resolve(response);
      else reject(new HTTPError(response, xhr.responseText));
    };
    xhr.open("POST", new URL(path, root));
    xhr.setRequestHeader("Authorization", `Bearer ${token}`);
    xhr.setRequestHeader("Content-Type", "application/octet-stream");
    xhr.send(body);
  }).finally(watch.stop);
}

/**
 * @param {string} tag A language tag.
 * @returns {Promise<{locale: string, dir: string, words: object}>}
 */
export async function fetchWords(tag) {
  return (await request("", `chat/words?locale=${encodeURIComponent(tag)}`)).json();
}
