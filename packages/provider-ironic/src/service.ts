import { ok, type Result } from "@hostwright/errors";
import type { Api } from "./api.ts";
import { biosSteps } from "./configuration.ts";
import { type Context, type IronicOutcome, type IronicTask, outcomeOf, remembering } from "./context.ts";
import { hasCode } from "./errors.ts";
import type { Ledger } from "./ledger.ts";
import { ledgerPatch } from "./notes.ts";
import { shutdownSeconds } from "./power.ts";
import type { IronicSpec } from "./schema.ts";
import type { Action, Survey } from "./shape.ts";
import { itemsOf, storedLedger } from "./standing.ts";

/** Firmware comes first, since it can reset the settings or bring new ones. */
function stepsOf(spec: IronicSpec, keys: readonly string[]): object[] {
  const items = itemsOf(spec).filter(({ key }) => keys.includes(key));
  const images = (spec.firmware ?? [])
    .filter(({ component }) => items.some(({ kind, name }) => kind === "firmware" && name === component))
    .map(({ component, url, waitSeconds }) => ({ component, url, wait: waitSeconds }));
  const settings = Object.entries(spec.bios ?? {}).filter(([setting]) =>
    items.some(({ kind, name }) => kind === "bios" && name === setting),
  );
  const steps = [
    ...(images.length > 0 ? [{ interface: "firmware", step: "update", args: { settings: images } }] : []),
    ...biosSteps(Object.fromEntries(settings)),
  ];
  // Ironic 29 leaves `service failed` only by another service, and that needs a step.
  return steps.length > 0 ? steps : [{ interface: "power", step: "power_on" }];
}

/** Services a running node, or cleans a manageable one with the same steps. */
export function sendSteps(api: Api, { host, server }: IronicTask, keys: readonly string[]): Promise<Result<true>> {
  const steps = stepsOf(host.spec, keys);
  return server.status === "manageable"
    ? api.provision("update firmware", server.id, { target: "clean", clean_steps: steps })
    : api.provision("service node", server.id, { target: "service", service_steps: steps });
}

/** A driver that cannot ask the system is no reason to stop. */
export async function shutDown({ api }: Context, task: IronicTask, at: number): Promise<IronicOutcome> {
  const asked = await api.setPower(task.server.id, { target: "soft power off", timeout: shutdownSeconds });
  const unable = !asked.ok && hasCode(asked.fault, "UnsupportedPowerState");
  return remembering(task, outcomeOf(unable ? ok(task.server) : asked), { shutDownAt: at });
}

async function readSettings(api: Api, { host, server }: IronicTask): Promise<Result<Partial<Survey>>> {
  const names = Object.keys(host.spec.bios ?? {});
  if (names.length === 0) return ok({});
  const read = await api.readBios(server.id);
  if (!read.ok) return read;
  const all = read.value;
  const bios = Object.fromEntries([...all].filter(([name, value]) => names.includes(name) && value !== null));
  // Only over Redfish is the list known to be whole.
  const whole = all.size > 0 && server.details.interfaces.bios?.endsWith("redfish");
  const unlisted = whole ? names.filter((name) => !all.has(name)) : [];
  return ok({ bios: bios as Record<string, string>, ...(unlisted.length > 0 && { unlisted }) });
}

export async function readSurvey(
  { api }: Context,
  task: IronicTask,
  { key, copies }: Action & { kind: "survey" },
): Promise<IronicOutcome> {
  const { server } = task;
  const listed = ![undefined, "no-firmware"].includes(server.details.interfaces.firmware);
  const firmware = listed ? await api.readFirmware(server.id) : ok(undefined);
  if (!firmware.ok) return outcomeOf(firmware);
  const settings = await readSettings(api, task);
  if (!settings.ok) return outcomeOf(settings);
  return remembering(
    task,
    { kind: "accepted", server },
    { survey: { key, firmware: firmware.value, ...settings.value }, ...(copies && { ledger: storedLedger(task) }) },
  );
}

export async function record(
  { api }: Context,
  task: IronicTask,
  ledger: Ledger,
  copies = true,
): Promise<IronicOutcome> {
  return remembering(
    task,
    outcomeOf(await api.patchNode(task.server.id, ledgerPatch(ledger))),
    copies ? { ledger } : {},
  );
}
