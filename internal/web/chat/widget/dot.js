// This part of widget.js finds out whether the customer has something to read while the chat is closed.
// It asks once for each page, and again every 30 seconds only while a reply or an outcome is still to come.

/**
 * @param {object} widget
 * @param {URL} widget.chat The chat's address.
 * @param {ShadowRoot} widget.root
 * @param {() => Promise<string>} widget.getToken
 * @param {(value?: boolean) => boolean} widget.used Gets or sets whether the chat may have stored something in this browser.
 * @param {() => string} widget.locale The language of the widget's words.
 * @param {(answer: {unread?: boolean, language?: object}) => void} widget.onAnswer
 */
function watchDot({ chat, root, getToken, used, locale, onAnswer }) {
  const frame = Object.assign(document.createElement("iframe"), { hidden: true, src: `${chat.origin}${chat.pathname}/dot.html` });
  const loaded = new Promise((resolve) => (frame.onload = resolve));
  let checks = 0;
  let timer;

  function stop() {
    checks++;
    clearTimeout(timer);
  }

  function checkLater() {
    stop();
    timer = setTimeout(check, 30_000);
  }

  async function check() {
    stop();
    const id = checks;
    const token = await getToken().then((text) => /^\s*([!-~]+)\s*$/.exec(text)?.[1] ?? "", () => undefined);
    if (id !== checks) return;
    if (token === undefined || (!token && !used())) return onAnswer({});
    if (!frame.isConnected) root.append(frame);
    await loaded;
    frame.contentWindow.postMessage({ okaygate: "dot", id, token, locale: locale() }, chat.origin);
  }

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== chat.origin || data?.id !== checks) return;
    if (data.nobody) used(false);
    if (data.pending) checkLater();
    onAnswer(data);
  });
  return { check, checkLater, stop };
}
