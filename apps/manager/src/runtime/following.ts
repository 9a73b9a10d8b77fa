import { join } from "node:path";
import type { Providers, Secrets, Store } from "@hostwright/core";
import { createLoader, type Source } from "@hostwright/inventory";
import type { App } from "../cli/app.ts";
import type { SourceFlags, StateFlags } from "../cli/flags.ts";
import { Follower } from "./follower.ts";
import type { InventorySecrets } from "./inventory-secrets.ts";
import { SecretKeeper } from "./secret-keeper.ts";
import { manifestProblem, sourceFrom } from "./source.ts";

export interface Following {
  readonly providers: Providers;
  readonly store: Store;
  /** The folder's or the cluster's. Git's credentials and the trusted signers never come from the inventory. */
  readonly outer: Secrets;
  readonly secrets: InventorySecrets;
}

export function followerOf(app: App, flags: StateFlags & SourceFlags, location: string, parts: Following): Follower {
  const { providers, store, outer, secrets } = parts;
  const sourceAt = (ref: string | undefined): Source =>
    sourceFrom(app, { ...flags, ref }, { location, cacheDir: join(flags.state, "git"), secrets: outer });
  const keeper = new SecretKeeper({
    secrets,
    providers,
    file: join(flags.state, "encrypted-secrets.json"),
    loadRevision: (revision) => createLoader(providers).load(sourceAt(revision)),
  });
  return new Follower(sourceAt(flags.ref), createLoader(providers, { manifestProblem }), store, keeper);
}
