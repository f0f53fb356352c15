// Choosing a step's name, or typing a new one.

class NamePicker {
  /** `onChoose(name)` gets the choice, and `onLeave()` takes the keys back. */
  constructor(onChoose, onLeave) {
    Object.assign(this, { onChoose, onLeave, names: [], options: [], input: byId("step-name"), list: byId("names") });
    this.input.oninput = () => this.show();
    this.input.onkeydown = (event) => this.onKey(event);
  }

  setNames(names) {
    if (JSON.stringify(names) === JSON.stringify(this.names) && this.options.length) return;
    this.names = names;
    this.show();
  }

  /** Take the keys, with the name `likely` ready for Enter. */
  focus(likely) {
    this.input.focus();
    if (!this.input.value) this.highlight(this.options.indexOf(likely));
  }

  show() {
    const typed = this.input.value.trim();
    const sought = typed.toLowerCase();
    const rank = (name) => (name === typed ? -2 : name.toLowerCase() === sought ? -1 : name.toLowerCase().indexOf(sought));
    const all = [...this.names, BACKGROUND, UNKNOWN];
    const matching = all.filter((name) => name.toLowerCase().includes(sought)).sort((a, b) => rank(a) - rank(b));
    const isNew = typed && !(matching.length && rank(matching[0]) < 0);
    this.options = isNew ? [...matching, typed] : matching;
    const option = (name, index) => {
      const text = index < matching.length ? actionName(name) : `New step “${name}”`;
      return Object.assign(button(text, () => this.choose(name)), { id: `name-${index}`, role: "option", tabIndex: -1 });
    };
    const hint = this.names.length || typed ? [] : [element("span.muted", "The names that you type collect here.")];
    this.list.replaceChildren(...this.options.map(option), ...hint);
    this.highlight(typed ? 0 : -1);
  }

  highlight(index) {
    this.index = index;
    this.list.querySelectorAll("button").forEach((option, k) => (option.ariaSelected = k === index));
    this.input.setAttribute("aria-activedescendant", index < 0 ? "" : `name-${index}`);
    this.list.children[index]?.scrollIntoView({ block: "nearest" });
  }

  choose(name) {
    this.onChoose(name);
    this.leave();
  }

  leave() {
    this.input.value = "";
    this.show();
    this.onLeave();
  }

  onKey(event) {
    const { length } = this.options;
    const act = {
      ArrowDown: () => this.highlight((this.index + 1) % length),
      ArrowUp: () => this.highlight(this.index > 0 ? this.index - 1 : length - 1),
      Enter: () => this.index >= 0 && this.choose(this.options[this.index]),
      Escape: () => this.leave(),
    }[event.key];
    if (!act || event.isComposing || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    act();
  }
}
