// Commands go to the server one at a time, in order. One that cannot be delivered waits, and is sent again.

const RETRY_MILLISECONDS = 1000;

class Connection {
  /** `onChange()` is called when `busy` or `lost` changes. */
  constructor(onChange) {
    Object.assign(this, { onChange, waiting: 0, lost: false, queue: Promise.resolve() });
    addEventListener("beforeunload", (event) => this.lost && this.busy && event.preventDefault());
  }

  get busy() {
    return this.waiting > 0;
  }

  /** When its turn comes, send what `makeCommand()` gives, and then await `onReply(reply)`. */
  send(makeCommand, onReply, { quietly = false } = {}) {
    const count = (change) => quietly || ((this.waiting += change), this.onChange());
    count(1);
    this.queue = this.queue
      .then(async () => {
        const command = makeCommand();
        if (command) await onReply(await this.deliver(command));
      })
      .catch(reportError)
      .finally(() => count(-1));
  }

  async deliver(command) {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(command) };
    for (;;) {
      try {
        const response = await fetch("command", request);
        const reply = response.ok ? await response.json() : { refusal: `That failed: ${await response.text()}` };
        this.setLost(false);
        return reply;
      } catch {
        this.setLost(true);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }

  setLost(lost) {
    if (lost === this.lost) return;
    this.lost = lost;
    this.onChange();
  }
}
