import { keyOf, objectKinds, type Resource } from "@hostwright/core";
import type { Handler } from "../../cli/app.ts";
import { painter, plural } from "../../cli/style.ts";
import { type Held, holdLines, holdsOf } from "../status/holds.ts";
import { meant } from "../status/names.ts";
import { named, ofKind } from "../status/stored.ts";
import { type ConfirmFlags, confirm } from "./confirm.ts";
import { approvalOf, type RequestFlags, request } from "./desk.ts";

export interface ApproveFlags extends RequestFlags, ConfirmFlags {
  readonly provider?: string;
}

function chosen(resources: readonly Resource[], names: readonly string[], provider: string | undefined): Held[] {
  if (provider !== undefined) named(ofKind(resources, "HostProvider"), provider, "HostProvider");
  const holders = new Set<Resource>(names.map((name) => meant(resources, name, ["Host", "HostProvider"], objectKinds)));
  // A HostProvider's name alone means it too, where a Host has the same.
  const isNamed = (it: Resource): boolean =>
    holders.has(it) || (it.kind === "HostProvider" && names.includes(it.metadata.name));
  return holdsOf(names.length > 0 ? resources.filter(isNamed) : resources).filter(
    ({ resource }) =>
      provider === undefined ||
      provider === (resource.kind === "HostProvider" ? resource.metadata.name : resource.spec.provider),
  );
}

/** Each request names its hold's id, so a hold that comes later, even on the same host, stays. */
export const approve: Handler<ApproveFlags, [string[]]> = (app, flags, names) =>
  request(app, flags, async (resources) => {
    const { stdout, env } = app.terminal;
    const holds = chosen(resources, names, flags.provider);
    if (holds.length === 0) {
      stdout.write(names.length > 0 || flags.provider ? "None of these is held.\n" : "Nothing is held.\n");
      return undefined;
    }
    const count = plural(holds.length, "hold");
    stdout.write(`${[`${count}:`, ...holdLines(holds, painter(stdout, env))].join("\n")}\n`);
    const shown = holds.map(({ resource, hold }) => [keyOf(resource), hold.id]);
    await confirm(app.terminal, flags, "Let this happen?", shown);
    return {
      requests: holds.map(approvalOf),
      promise: `Approved ${count}.`,
    };
  });
