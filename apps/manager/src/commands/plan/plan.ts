import { durationMs, type Resource, type Secrets } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import type { Inventory } from "@hostwright/inventory";
import type { App, Handler } from "../../cli/app.ts";
import type { SourceFlags, StateFlags } from "../../cli/flags.ts";
import { painter, printable } from "../../cli/style.ts";
import { loadOnce, problemsOf, secretsWith } from "../../runtime/source.ts";
import { fileSecrets, openState, type State } from "../../runtime/state.ts";
import { ofKind } from "../status/stored.ts";
import { loadBase } from "./base.ts";
import { hasChanges, type Plan } from "./items.ts";
import { planLive } from "./live.ts";
import { livePorts } from "./ports.ts";
import { asJson, asMarkdown, asText } from "./render.ts";

export interface PlanFlags extends StateFlags, SourceFlags {
  readonly output: "text" | "json" | "markdown";
  readonly base?: string;
  readonly offline?: boolean;
  readonly detailedExitcode?: boolean;
  readonly timeout: string;
}

interface Means {
  readonly state: State | undefined;
  readonly secrets: Secrets;
}

function resourcesIn(inventory: Inventory, what: string): readonly Resource[] {
  if (inventory.kind === "loaded") return inventory.resources;
  throw new Error([`${what} cannot be used:`, ...problemsOf(inventory)].join("\n"));
}

function basisNote({ basis }: Plan, { base, state }: PlanFlags): string[] {
  if (basis === "revision")
    return [
      `Compared offline with ${base}. No provider was asked, so this supposes that the fleet is as ${base} describes it.`,
    ];
  if (basis === "state")
    return base === undefined
      ? []
      : ["--base is not used, since there are state and credentials. Add --offline to compare the two revisions."];
  return [
    base === undefined
      ? `There is no state in ${state}, so servers are matched by their marks and a removed Host counts as retained. Give --base to take the last applied policies from a revision.`
      : `There is no state in ${state}, so servers are matched by their marks and the last applied policies are those of ${base}.`,
  ];
}

async function makePlan(app: App, flags: PlanFlags, location: string, means: Means): Promise<Plan> {
  const { state, secrets: outer } = means;
  const inventory = await loadOnce(app, flags, location, outer);
  const revision = resourcesIn(inventory, "the inventory");
  const secrets = flags.offline ? outer : await secretsWith(app, flags, inventory, outer);
  const base =
    flags.base === undefined
      ? undefined
      : resourcesIn(
          await loadBase(app, { base: flags.base, location, flags, secrets: outer, revision }),
          `the base ${flags.base}`,
        );
  const accounts = ofKind([...revision, ...(base ?? [])], "HostProvider");
  const hasCredentials = accounts.some(({ spec }) => secrets.get(spec.secretRef.name));
  if (base && (flags.offline || !hasCredentials)) {
    const { planOffline } = await import("./offline.ts");
    return planOffline(base, revision, await app.providers(), systemClock.now());
  }

  const stored = await state?.store.list();
  const plan = await planLive(await livePorts(app, flags, secrets), {
    stored: stored?.length ? stored : undefined,
    inCluster: state?.api !== undefined,
    base,
    revision,
    timeoutMs: durationMs(flags.timeout, 0),
  });
  if (hasCredentials || accounts.length === 0) return plan;
  return {
    ...plan,
    errors: [
      ...plan.errors,
      "There are no credentials. Give --secrets, or --base REF to compare two revisions offline.",
    ],
  };
}

async function withMeans<T>(app: App, flags: PlanFlags, work: (means: Means) => Promise<T>): Promise<T> {
  const state = flags.offline ? undefined : await openState(app, flags, { mode: "readOnly" });
  if (state)
    return state
      .openSecrets()
      .then((secrets) => work({ state, secrets }))
      .finally(state.close);
  const secrets = await fileSecrets(flags);
  return work({ state, secrets }).finally(() => secrets.close());
}

export const plan: Handler<PlanFlags, [string]> = async (app, flags, location) => {
  const { stdout, stderr, env } = app.terminal;
  if (flags.offline && flags.base === undefined)
    throw new Error("--offline needs --base, the revision to compare with");
  const made = await withMeans(app, flags, (means) => makePlan(app, flags, location, means));
  const place = { ...flags, state: flags.kubernetes ? "the cluster" : flags.state };
  const shown = { ...made, notes: [...basisNote(made, place), ...made.notes] };
  const renderers = {
    text: () => asText(shown, painter(stdout, env)),
    json: () => asJson(shown),
    markdown: () => asMarkdown(shown),
  };
  stdout.write(renderers[flags.output]());
  for (const error of shown.errors) stderr.write(`error: ${printable(error)}\n`);
  if (shown.errors.length > 0) return 1;
  return flags.detailedExitcode && hasChanges(shown) ? 2 : 0;
};
