import { kinds } from "@hostwright/core";
import type { Inventory } from "@hostwright/inventory";
import type { App, Handler } from "../cli/app.ts";
import type { SourceFlags } from "../cli/flags.ts";
import { plural } from "../cli/style.ts";
import { loadOnce, problemsOf, secretsWith } from "../runtime/source.ts";
import { fileSecrets } from "../runtime/state.ts";

type ValidateFlags = SourceFlags & { readonly secrets?: string };

async function loadAndDecrypt(app: App, flags: ValidateFlags, location: string): Promise<Inventory> {
  if (!flags.gitSecret && !flags.signersSecret && !flags.ageSecret) return loadOnce(app, flags, location);
  const secrets = await fileSecrets({ ...flags, state: app.terminal.env.HOSTWRIGHT_STATE ?? ".hostwright" });
  try {
    const inventory = await loadOnce(app, flags, location, secrets);
    await secretsWith(app, flags, inventory, secrets);
    return inventory;
  } finally {
    secrets.close();
  }
}

export const validate: Handler<ValidateFlags, [string]> = async (app, flags, location) => {
  const { stdout, stderr } = app.terminal;
  const inventory = await loadAndDecrypt(app, flags, location);
  if (inventory.kind !== "loaded") {
    const problems = problemsOf(inventory);
    stderr.write(
      `${problems.join("\n")}\n${inventory.kind === "invalid" ? `${plural(problems.length, "problem")}.\n` : ""}`,
    );
    return 1;
  }
  const counts = kinds.flatMap((kind) => {
    const { length } = inventory.resources.filter((resource) => resource.kind === kind);
    return length > 0 || kind === "Host" ? [plural(length, kind)] : [];
  });
  if (inventory.encrypted.length > 0) counts.push(plural(inventory.encrypted.length, "encrypted Secret"));
  const others = inventory.skipped - inventory.encrypted.length;
  const skipped = others > 0 ? ` Passed over ${plural(others, "document")} of other tools.` : "";
  stdout.write(`Valid: ${counts.join(", ")}.${skipped}\n`);
  return 0;
};
