import type { Address } from "../cli/flags.ts";
import { type Listener, listen, onDemand } from "../http/listen.ts";
import type { Sights } from "./fleet-view.ts";

export interface WebPageOptions extends Sights {
  readonly address: Address;
  /** The folder with the compiled page, for a manager that is run from its source. */
  readonly files?: URL;
}

/** The read-only web page. It asks for what it shows, so nothing is done while no page is open. */
export function serveWebPage({ address, files, ...sights }: WebPageOptions): Promise<Listener> {
  return listen(address, (ip) => onDemand(async () => (await import("./app.ts")).webApp(sights, ip, files)));
}
