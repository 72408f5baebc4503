// Calls the API as the customer, and keeps their token fresh.

// A request or a stream that is silent for this long has lost its connection.
// The server writes to a quiet stream every 15 seconds.
const patience = 40_000;

export class Problem extends Error {
  constructor(response) {
    super(`the server answered ${response.status}`);
    this.status = response.status;
    this.retryAfter = Number(response.headers.get("Retry-After")) * 1000;
  }
}

// Parses JSON, giving each number as a string of its digits, which JSON.parse would round.
function parse(json) {
  return JSON.parse(json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g, (string, number) => (number ? `"${number}"` : string)));
}

function call(token, path, { headers, ...options }) {
  return fetch(path, { ...options, credentials: "omit", headers: { ...headers, Authorization: `Bearer ${token}` } });
}

export class API {
  #getToken;
  #onCustomer;
  #token;
  #customer;
  #renewal = Promise.resolve();

  // onCustomer gets the ID, or null, whenever a token is someone else's. It
  // must abort the signals of the last customer's requests before it returns.
  constructor(getToken, onCustomer) {
    this.#getToken = getToken;
    this.#onCustomer = onCustomer;
  }

  // Takes a new token. Renewals go in turn, so an old answer never wins.
  renew() {
    const renew = async () => {
      const token = await this.#getToken();
      const customer = token ? await this.#identify(token) : null;
      const changed = customer !== this.#customer;
      [this.#token, this.#customer] = [token, customer];
      if (changed) this.#onCustomer(customer);
    };
    return (this.#renewal = this.#renewal.then(renew, renew));
  }

  async #identify(token) {
    const response = await call(token, "chat/customer", { signal: AbortSignal.timeout(patience) });
    if (response.status === 401 || response.status === 403) {
      console.error("okaygate: the customer's token was refused:", await response.text());
      return null;
    }
    if (!response.ok) throw new Problem(response);
    return (await response.json()).id;
  }

  async #fetch(path, options) {
    let response = await call(this.#token, path, options);
    if (response.status === 401) {
      await this.renew();
      response = await call(this.#token, path, options); // not sent if that aborted the signal
    }
    if (!response.ok) throw new Problem(response);
    return response;
  }

  async #json(path, signal, options) {
    const response = await this.#fetch(path, { ...options, signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]) });
    return parse(await response.text());
  }

  get(path, signal) {
    return this.#json(path, signal);
  }

  post(path, signal, body, headers) {
    return this.#json(path, signal, { method: "POST", body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } });
  }

  // Passes each event after an ID to onEvent, until the stream ends.
  async follow(path, signal, after, onOpen, onEvent) {
    const silence = new AbortController();
    const watch = () => setTimeout(() => silence.abort(), patience);
    let timer = watch();
    try {
      const response = await this.#fetch(path, { signal: AbortSignal.any([signal, silence.signal]), headers: { "Last-Event-ID": after } });
      onOpen();
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk, rest = ""; !(chunk = await reader.read()).done; ) {
        clearTimeout(timer);
        timer = watch();
        const frames = (rest + chunk.value).split("\n\n");
        rest = frames.pop();
        for (const { id, event, data } of frames.map(fieldsOf)) {
          if (event) onEvent(event, parse(data), Number(id ?? 0));
        }
      }
    } finally {
      clearTimeout(timer);
      silence.abort();
    }
  }
}

function fieldsOf(frame) {
  return Object.fromEntries(frame.split("\n").map((line) => /^([^:]*):? ?(.*)$/s.exec(line).slice(1)));
}
