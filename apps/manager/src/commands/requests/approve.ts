import { keyOf, type Resource } from "@hostwright/core";
import type { Handler } from "../../cli/app.ts";
import { painter, plural } from "../../cli/style.ts";
import { type Held, holdLines, holdsOf } from "../status/holds.ts";
import { allNamed, named, ofKind } from "../status/stored.ts";
import { type ConfirmFlags, confirm } from "./confirm.ts";
import { approvalOf, type RequestFlags, request } from "./desk.ts";

export interface ApproveFlags extends RequestFlags, ConfirmFlags {
  readonly provider?: string;
}

function chosen(resources: readonly Resource[], names: readonly string[], provider: string | undefined): Held[] {
  if (provider !== undefined) named(ofKind(resources, "HostProvider"), provider, "HostProvider");
  const holders = allNamed(ofKind(resources, "Host", "HostProvider"), names, "Host or HostProvider");
  return holdsOf(holders).filter(
    ({ resource }) =>
      provider === undefined ||
      provider === (resource.kind === "Host" ? resource.spec.provider : resource.metadata.name),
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
