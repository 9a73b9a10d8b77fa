import { type Connection, type Fence, fenceFor } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { redact } from "@hostwright/provider-kit";
import type { ResetOptions, RobotApi } from "./api.ts";
import type { BootSighting } from "./judge-boot.ts";
import type { RobotSpec } from "./schema.ts";
import type { Reboot, RobotTask } from "./shape.ts";
import type { Delivery, Job, Login, PinnedLogin, Shell, Sighting, SshKey } from "./shell.ts";

export interface Contact {
  readonly sighting: Sighting;
  /** The way back to whatever answered. */
  readonly login?: PinnedLogin;
}

/** Robot's word on the power can be out of date, and its button would switch off a machine that answers. */
export function asSeen(options: ResetOptions, { kind }: Sighting): ResetOptions {
  return kind === "silent" ? options : { ...options, power: "on" };
}

/** The gentlest reboot that is on offer and has not been tried. `power` toggles, so it needs a machine known to be off. */
export function nextReboot(options: ResetOptions, tried: readonly Reboot[], overSsh: boolean): Reboot | undefined {
  if (options.power === "off") return tried.filter((way) => way === "power").length < 2 ? "power" : undefined;
  const ladder = ["ssh", "sw", "hw"] as const;
  return ladder.find((way) => !tried.includes(way) && (way === "ssh" ? overSsh : options.types.includes(way)));
}

/** Then a knock could be answered by the rescue system, and only SSH can tell the two apart. */
export function sharesRescuePort({ readyPort, ssh }: RobotSpec): boolean {
  return readyPort === (ssh?.rescuePort ?? 22);
}

/** One account's ways to reach its machines: Robot's API, and SSH behind the engine's gate. */
export class Remote {
  readonly api: RobotApi;
  readonly key: SshKey;
  readonly #shell: Shell;
  readonly #connection: Connection<unknown>;

  constructor(connection: Connection<unknown>, api: RobotApi, shell: Shell, key: SshKey) {
    this.#connection = connection;
    this.api = api;
    this.#shell = shell;
    this.key = key;
  }

  now(): number {
    return this.#connection.clock.now();
  }

  #login(spec: RobotSpec, port: number): Login {
    return { host: spec.ip, port, key: this.key, timeoutMs: this.#connection.requestTimeoutMs };
  }

  async contact(spec: RobotSpec): Promise<Contact> {
    let unanswered: Sighting = { kind: "silent" };
    for (const port of new Set([spec.ssh?.rescuePort ?? 22, spec.ssh?.port ?? 22])) {
      const login = this.#login(spec, port);
      const sighting = await this.#shell.survey(login);
      if ("hostKey" in sighting) return { sighting, login: { ...login, hostKey: sighting.hostKey } };
      if (sighting.kind === "rejected") unanswered = sighting;
    }
    return { sighting: unanswered };
  }

  async #portAnswers(spec: RobotSpec, seen: Sighting): Promise<boolean> {
    if (sharesRescuePort(spec)) return seen.kind === "system" || seen.kind === "rejected";
    return spec.readyPort !== undefined && this.#shell.knock(this.#login(spec, spec.readyPort));
  }

  /** Falls back on the Node and `readyPort` for a system that cannot be asked how its boot went. */
  async signOfLife(spec: RobotSpec, seen: Sighting, nodeReady: boolean): Promise<BootSighting> {
    if (seen.kind === "rescue" || (seen.kind === "system" && spec.image?.format !== "raw")) return seen;
    return nodeReady || (await this.#portAnswers(spec, seen)) ? { kind: "alive" } : seen;
  }

  async #write(operation: string, deliver: (fence: Fence) => Promise<Delivery>): Promise<Result<void>> {
    const { clock, gate, requestTimeoutMs } = this.#connection;
    const fence = fenceFor(clock, requestTimeoutMs, gate.fence);
    const refusal = gate.admit({ operation, write: true, bucket: "ssh" });
    if (refusal) return fail(refusal);
    const delivery = await deliver(fence);
    if (delivery.kind === "done") return ok(undefined);
    return fail(
      fault(delivery.kind === "refused" ? "Transient" : "OutcomeUnknown", operation, redact(delivery.reason, [])),
    );
  }

  start(login: PinnedLogin, job: Job): Promise<Result<void>> {
    return this.#write(`start ${job.kind}`, (fence) => this.#shell.start({ ...login, fence }, job));
  }

  reboot({ server }: RobotTask, way: Reboot, login: PinnedLogin | undefined): Promise<Result<unknown>> {
    if (way !== "ssh") return this.api.reset(server.id, way);
    const unreached = { kind: "refused", reason: "the machine does not answer" } as const;
    return this.#write("reboot over SSH", async (fence) =>
      login ? this.#shell.reboot({ ...login, fence }) : unreached,
    );
  }
}
