import type { Chore } from "@hostwright/control-plane";
import { type ControlPlaneApi, type Fence, type KubeadmSpec, minute, type Summary, second } from "@hostwright/core";
import { describeFault, type Fault, type Result, sentence } from "@hostwright/errors";

async function perform(
  api: ControlPlaneApi,
  chore: Chore,
  { manifests }: KubeadmSpec,
  fence?: Fence,
): Promise<Result<void>> {
  if (chore.kind === "removeMember") return api.removeMember(chore.through, chore.id, fence);
  if (chore.kind === "settings") return api.writeSettings(chore.settings);
  const areSecret = manifests?.map(({ secretRef }) => secretRef !== undefined);
  const done = await (chore.kind === "addons"
    ? api.upgradeAddons(chore.version, chore.configuration)
    : api.applyManifests(chore.files, areSecret));
  return done.ok ? api.writeSettings(chore.settings) : done;
}

interface Failure {
  readonly fault: Fault;
  readonly since: number;
  readonly retryAt: number;
}

/** A manifest may need a definition that an earlier one has only just made, so a failure this young is no news. */
const quietMs = 30 * second;

/** Does the work inside one cluster, one piece at a time, and tries what fails again ever more slowly. */
export class ChoreRunner {
  working = false;
  readonly #failures = new Map<Chore["kind"], Failure>();

  /** A changed spec is tried at once. */
  forgetFailures(): void {
    this.#failures.clear();
  }

  dueAt({ kind }: Chore): number {
    return this.#failures.get(kind)?.retryAt ?? 0;
  }

  /** Why one of these has not been done for a while. */
  trouble(chores: readonly Chore[], now: number): Summary | undefined {
    for (const { kind, description } of chores) {
      const { fault, since = now } = this.#failures.get(kind) ?? {};
      if (!fault || now < since + quietMs) continue;
      const message = `${description} ${sentence(describeFault(fault))}`;
      return { severity: fault.class === "InvalidSpec" ? "blocked" : "stalled", reason: fault.class, message };
    }
    return undefined;
  }

  async run(
    api: ControlPlaneApi,
    chore: Chore,
    spec: KubeadmSpec,
    now: () => number,
    fence?: Fence,
  ): Promise<Result<void>> {
    this.working = true;
    const result = await perform(api, chore, spec, fence).finally(() => {
      this.working = false;
    });
    if (result.ok) this.#failures.delete(chore.kind);
    else {
      const since = this.#failures.get(chore.kind)?.since ?? now();
      const retryAt = now() + Math.min(Math.max(second, (now() - since) / 2), 5 * minute);
      this.#failures.set(chore.kind, { fault: result.fault, since, retryAt });
    }
    return result;
  }
}
