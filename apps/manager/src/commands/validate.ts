import { kinds } from "@hostwright/core";
import type { Handler } from "../cli/app.ts";
import type { SourceFlags } from "../cli/flags.ts";
import { plural } from "../cli/style.ts";
import { loadOnce, problemsOf } from "../runtime/source.ts";
import { fileSecrets } from "../runtime/state.ts";

export const validate: Handler<SourceFlags & { secrets?: string }, [string]> = async (app, flags, location) => {
  const { stdout, stderr } = app.terminal;
  const secrets =
    flags.gitSecret || flags.signersSecret ? await fileSecrets({ ...flags, state: ".hostwright" }) : undefined;
  const inventory = await loadOnce(app, flags, location, secrets).finally(() => secrets?.close());
  if (inventory.kind !== "loaded") {
    const problems = problemsOf(inventory);
    stderr.write(
      `${problems.join("\n")}\n${inventory.kind === "invalid" ? `${plural(problems.length, "problem")}.\n` : ""}`,
    );
    return 1;
  }
  const counts = kinds.map((kind) =>
    plural(inventory.resources.filter((resource) => resource.kind === kind).length, kind),
  );
  const skipped = inventory.skipped > 0 ? ` Passed over ${plural(inventory.skipped, "document")} of other tools.` : "";
  stdout.write(`Valid: ${counts.join(", ")}.${skipped}\n`);
  return 0;
};
