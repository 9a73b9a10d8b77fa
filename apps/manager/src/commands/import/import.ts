import type { App, Handler } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { plural, printable } from "../../cli/style.ts";
import { fileSecrets, openState } from "../../runtime/state.ts";
import { documentOf } from "./documents.ts";
import { type AccountFlags, fromAccount } from "./from-account.ts";
import { fromManifests } from "./from-manifests.ts";
import type { Harvest } from "./harvest.ts";

type ImportFlags = StateFlags & AccountFlags;

async function gather(app: App, flags: ImportFlags, location: string | undefined): Promise<Harvest> {
  if (flags.from !== undefined && location === undefined)
    return fromManifests(await app.providers(), flags.from, flags.provider);
  if (location === undefined)
    throw new Error("give an inventory, whose account is listed, or --from with manifests to convert.");
  if (location === "-" && flags.from === "-") throw new Error("only one of the two can be standard input.");
  if (flags.kubernetes) {
    const state = await openState(app, flags);
    return state
      .openSecrets()
      .then((secrets) => fromAccount(app, flags, location, secrets))
      .finally(state.close);
  }
  const secrets = await fileSecrets(flags);
  return fromAccount(app, flags, location, secrets).finally(() => secrets.close());
}

export const importHosts: Handler<ImportFlags, [string | undefined]> = async (app, flags, location) => {
  const { stdout, stderr } = app.terminal;
  const { resources, notes, failures } = await gather(app, flags, location);
  // The file that this is appended to may lack its last newline.
  if (resources.length > 0) stdout.write(`\n${resources.map(documentOf).join("")}`);
  const summary =
    resources.length === 0
      ? "There is nothing to import."
      : `Printed ${plural(resources.length, "document")}. Add ${resources.length === 1 ? "it" : "them"} to the inventory, and check with \`hostwright plan\`.`;
  const lines = [...notes, ...failures.map((failure) => `Not imported: ${failure}`), summary];
  stderr.write(`${lines.map(printable).join("\n")}\n`);
  return failures.length > 0 ? 2 : 0;
};
