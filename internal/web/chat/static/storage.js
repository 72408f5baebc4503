// Keeps JSON values in the browser. If the frame may not use storage, nothing is kept.

const prefix = `okaygate ${new URL("../chat", import.meta.url).pathname}`;

/** @param {"sessionStorage" | "localStorage"} area */
const store = (area) => ({
  /** @returns {any} The result is null if there is no value. */
  get(name) {
    try {
      return JSON.parse(window[area].getItem(`${prefix} ${name}`));
    } catch {
      return null;
    }
  },

  /** Deletes the value if it is null. */
  set(name, value) {
    try {
      if (value === null) window[area].removeItem(`${prefix} ${name}`);
      else window[area].setItem(`${prefix} ${name}`, JSON.stringify(value));
    } catch {
      // Storage is denied or full.
    }
  },
});

/** Lasts until the tab is closed. */
export const tab = store("sessionStorage");

/** Outlasts the tab, so the next user of the computer may find it. */
export const browser = store("localStorage");
