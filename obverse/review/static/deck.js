// Shows one item at a time. An item can be acted on exactly while it is on the screen.

import { act, actions, answered, notify } from "./actions.js";
import { sleep } from "./api.js";
import { byId } from "./dom.js";

/** The next item waits until the keys have rested this long, so that a doubled key finds none. */
const REST_MS = 200;

/** @template Item */
export class Deck {
  /** The item on the screen. @type {Item | null} */
  shown = null;
  #turn = 0;
  /** @type {Promise<void> | null} */
  #loading = null;
  #pressedAt = 0;
  #card;
  #fetch;
  #show;

  /**
   * @param {string} card The element that holds the item.
   * @param {() => Promise<Item | null>} fetch Gives the next item, if there is one.
   * @param {(item: Item | null) => void} show Draws an item, or with null the wait for one.
   */
  constructor(card, fetch, show) {
    this.#card = byId(card);
    this.#fetch = fetch;
    this.#show = show;
    this.#card.ariaBusy = "true";
    actions.addEventListener("undo", () => (this.shown || this.#isOpen) && this.#advance());
  }

  get #isOpen() {
    return Boolean(this.#card.closest("section:not([hidden])"));
  }

  /** The item for a key or a click to act on. Without one, the user is told. */
  take() {
    this.#pressedAt = performance.now();
    if (!this.shown) notify("The next row was not on the screen yet, so that did nothing.");
    return this.shown;
  }

  /** Sends an action on the item, which leaves the screen now. @param {string} path @param {object} body */
  settle(path, body) {
    act(path, body);
    this.#advance();
  }

  /** Shows an item, if none is there or on its way. */
  async resume() {
    await this.#loading;
    if (!this.shown && !this.#loading) this.#advance();
  }

  #advance() {
    this.#loading = this.#load();
  }

  async #load() {
    const turn = ++this.#turn;
    const last = this.shown;
    if (last) this.#put(null);
    await answered();
    // If the server is gone, the page says so, and what the user typed stays in sight.
    const next = await this.#fetch().catch(() => last);
    while (performance.now() - this.#pressedAt < REST_MS) await sleep(REST_MS / 10);
    if (turn !== this.#turn) return;
    this.#loading = null;
    if (next) this.#put(next);
  }

  /** @param {Item | null} item */
  #put(item) {
    this.shown = item;
    this.#card.ariaBusy = String(!item);
    this.#show(item);
  }
}
