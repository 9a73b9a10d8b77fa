import { messageOf } from "@hostwright/errors";
import type { Address } from "../cli/flags.ts";
import type { Logger } from "../runtime/log.ts";
import { formatAddress, type Listener } from "./listen.ts";

export interface Port {
  /** What is served, for messages. */
  readonly what: string;
  readonly flag: string;
  readonly usual: Address;
}

/** The ports that a manager has open. */
export class Listeners {
  readonly #log: Logger;
  readonly #open: Listener[] = [];

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Only an address that was asked for has to be free: a second manager on one machine finds the usual one taken. */
  async open(port: Port, asked: Address | undefined, serve: (address: Address) => Promise<Listener>): Promise<void> {
    const address = asked ?? port.usual;
    try {
      const listener = await serve(address);
      this.#open.push(listener);
      this.#log.info({ reason: "Listening", url: listener.url }, `Serving ${port.what} at ${listener.url}.`);
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (syscall !== "listen" && syscall !== "getaddrinfo") throw error;
      const cause = code === "EADDRINUSE" ? "the address is in use" : messageOf(error);
      const problem = `${port.what} at ${formatAddress(address)}: ${cause}. Give another address with ${port.flag}.`;
      if (asked) throw new Error(`cannot serve ${problem}`, { cause: error });
      this.#log.warn({ reason: "NotListening" }, `Not serving ${problem}`);
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#open.splice(0).map((listener) => listener.close()));
  }
}
