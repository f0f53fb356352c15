// What is in view, kept in the address as #place?key=value, so that reloading and going back show it again.

// Browsers refuse to change the address more often than this.
const ADDRESS_MILLISECONDS = 300;

class Address {
  /** `onMove()` is called when the place changes, by `go` or by the browser. */
  constructor(onMove) {
    this.onMove = onMove;
    this.visited = new Map();
    this.read();
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => (this.read(), onMove()));
    addEventListener("scroll", () => this.saveSoon());
    addEventListener("beforeunload", () => this.save());
  }

  read() {
    const [place, query] = location.hash.slice(1).split("?");
    this.timer = clearTimeout(this.timer);
    Object.assign(this, { place, values: new URLSearchParams(query), scroll: history.state?.scroll ?? 0 });
  }

  get(key) {
    return this.values.get(key);
  }

  /** A null value is left out. One that is `changing` all the time is saved a moment later. */
  set(key, value, { changing = false } = {}) {
    if (value === this.get(key)) return;
    if (value === null) this.values.delete(key);
    else this.values.set(key, value);
    if (changing) this.saveSoon();
    else this.save();
  }

  /** Go to another place, as it was left. */
  go(place) {
    this.save();
    history.pushState(null, "", this.visited.get(place) ?? `#${place}`);
    this.read();
    return this.onMove();
  }

  saveSoon() {
    this.timer ??= setTimeout(() => this.save(), ADDRESS_MILLISECONDS);
  }

  save() {
    const query = String(this.values);
    const hash = `#${this.place}${query && "?"}${query}`;
    this.timer = clearTimeout(this.timer);
    this.visited.set(this.place, hash);
    history.replaceState({ scroll: scrollY }, "", hash === "#" ? location.href.split("#")[0] : hash);
  }
}
