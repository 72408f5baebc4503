// This part of widget.js asks the site who is signed in.

// An empty token means that nobody is signed in.
async function getToken() {
  if (tokenFunction) return (await window[tokenFunction]()) || "";
  const response = await fetch(tokenUrl, { cache: "no-store", redirect: "manual" });
  if (response.type === "opaqueredirect") {
    console.warn(`okaygate: ${tokenUrl} redirects, so nobody counts as signed in. It must answer with the token or with 401.`);
    return "";
  }
  if (response.status === 401 || response.status === 403) return "";
  if (!response.ok) throw new Error(`${tokenUrl} answered ${response.status}`);
  return response.text();
}

/**
 * Asks for the token of whoever is signed in at this moment.
 * @returns {Promise<{token: string, late: boolean}>} The reply is late if refresh() was called before it came.
 */
async function requestToken() {
  const before = refreshes;
  return { token: await getToken(), late: refreshes !== before };
}

/**
 * Answers the chat's request for a token.
 * @param {number} id Identifies the request.
 * @param {number} [call] Identifies a call of send(), to get the token of that moment instead of a new one.
 * @returns {Promise<void>}
 */
async function answerTokenRequest(id, call) {
  const reply = call ? tokensAtCall.get(call) : requestToken();
  tokensAtCall.delete(call);
  try {
    post({ okaygate: "token", id, ...(await reply) });
  } catch (error) {
    console.error("okaygate: could not get the customer's token:", error);
    post({ okaygate: "token", id, failed: true });
  }
}

async function signIn() {
  if (signInFunction) {
    await window[signInFunction]();
    return refresh();
  }
  const url = new URL(signInUrl, location.href);
  url.search += `${url.search && "&"}return_to=${encodeURIComponent(location.href)}`;
  location.assign(url);
}
