import { digest, type ServerTask } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { driverInfoOf } from "./bmc.ts";
import { type Context, take } from "./context.ts";
import { type Patch, setAll } from "./json-patch.ts";
import type { IronicServer } from "./node.ts";
import { notePatch } from "./notes.ts";
import { accessDigest, accessNotes, setupDiffers, takesSetup } from "./settings.ts";
import type { IronicShape } from "./shape.ts";

export interface Update {
  readonly patch: Patch;
  /** Whether Ironic may lack the BMC secret's present content. */
  readonly secretIsStale: boolean;
}

/** Brings the ports and `driver_info` up to date and applies the patch, with no request if nothing differs. */
export async function updateNode(
  { api, ports, sent }: Context,
  task: ServerTask<IronicShape>,
  { patch, secretIsStale }: Update,
): Promise<Result<IronicServer>> {
  const { spec } = task.host;
  const { id, status, details } = task.server;
  const enrolledWith = take(sent.access, id);
  const accessChanged = details.notes.access !== accessDigest(spec);
  const setupIsDue = takesSetup(status) && setupDiffers(spec, details);
  // No node leaves `enroll` without its ports, so a crash in the middle of an enrolment heals here.
  if (accessChanged || setupIsDue || (status === "enroll" && enrolledWith === undefined)) {
    const ensured = await ports.ensure(task.server, spec);
    if (!ensured.ok) return ensured;
  }

  const newDriver = patch.some(({ path }) => path === "/driver");
  if (!accessChanged && !newDriver && !secretIsStale) {
    return patch.length === 0 ? ok(task.server) : api.patchNode(id, patch);
  }
  const info = driverInfoOf({ ...spec, driver: newDriver ? spec.driver : details.driver }, task.secrets);
  if (!info.ok) return info;
  const { entries, sensitive, settings } = info.value;
  const current = !accessChanged && enrolledWith === digest(id, entries);
  const earlier = Object.fromEntries((details.notes.settings?.split(" ") ?? []).map((key) => [key, undefined]));
  const access = [...setAll("/driver_info", { ...earlier, ...entries }), ...notePatch(accessNotes(spec, settings))];
  const whole = current ? patch : [...patch, ...access];
  if (whole.length === 0) return ok(task.server);
  return api.patchNode(id, whole, { sensitive, query: { reset_interfaces: newDriver || undefined } });
}
