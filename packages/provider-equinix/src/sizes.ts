import type { MachineSize } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { fieldOf, maybe } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Project } from "./project.ts";

const Specs = Type.Object({
  memory: maybe(Type.Object({ total: maybe(Type.String()) })),
  drives: maybe(Type.Array(Type.Object({ size: maybe(Type.String()) }))),
});
const Plans = Type.Array(Type.Object({ id: maybe(Type.String()), slug: maybe(Type.String()), specs: maybe(Specs) }));

/** The API counts a plan's sockets, and not its cores. A Node reports at least this many CPUs. */
const cores = new Map([
  ["a3.large.x86", 64],
  ["c2.medium.x86", 24],
  ["c3.large.arm64", 80],
  ["c3.medium.x86", 24],
  ["c3.small.x86", 8],
  ["g2.large.x86", 24],
  ["m2.xlarge.x86", 28],
  ["m3.large.x86", 32],
  ["m3.small.x86", 8],
  ["n2.xlarge.x86", 28],
  ["n3.xlarge.x86", 32],
  ["s3.xlarge.x86", 24],
  ["t3.small.x86", 4],
  ["x2.xlarge.x86", 28],
]);

/** Sizes are written like "32GB" and "3.84TB". A kilo is 1024 for memory, and 1000 for a drive. */
function mebibytes(text: string | null | undefined, kilo: number): number | undefined {
  const [, number, unit] = /^([\d.]+) ?([GT])B$/.exec(text ?? "") ?? [];
  return unit ? Math.floor((Number(number) * kilo ** (unit === "G" ? 3 : 4)) / 2 ** 20) : undefined;
}

export async function sizeOfPlan({ http }: Project, name: string): Promise<Result<MachineSize>> {
  const operation = "find plan";
  const plans = await http.send({ operation, method: "GET", path: "/plans" }, ({ json }) =>
    fieldOf(json, "plans", Plans),
  );
  if (!plans.ok) return plans;
  const plan = plans.value.find(({ id, slug }) => slug === name || id === name);
  if (!plan) return fail(fault("InvalidSpec", operation, `Equinix offers no plan "${name}"`));
  const [slug, specs] = [plan.slug ?? name, plan.specs];
  const drives = (specs?.drives ?? []).flatMap(({ size }) => mebibytes(size, 1000) ?? []);
  return ok({
    cpus: cores.get(slug),
    memoryMiB: mebibytes(specs?.memory?.total, 1024),
    diskMiB: drives.length > 0 ? Math.min(...drives) : undefined,
    architecture: /\.arm(64)?$/.test(slug) ? "arm64" : "amd64",
  });
}
