import { fail, fault, ok, type Result } from "@hostwright/errors";
import type { Project } from "./project.ts";
import { type EquinixSpec, onDemand, type Placement, placementsOf } from "./schema.ts";

/** The plans of each metro, in stock or not. */
type Offers = Readonly<Record<string, object>>;

const operation = "find plan";

function isOffered(offers: Offers, { plan, metro }: Placement): boolean {
  return Object.entries(offers).some(([code, plans]) => [code, "any"].includes(metro) && Object.hasOwn(plans, plan));
}

/** Refuses an on-demand plan or metro that Equinix does not have. Reserved hardware need not be on offer. */
export async function verifyPlacements(project: Project, spec: EquinixSpec): Promise<Result<void>> {
  const wanted = placementsOf(spec).filter(({ reservation }) => reservation === onDemand);
  if (wanted.length === 0) return ok(undefined);
  const offers = await project.http.send(
    { operation, method: "GET", path: "/capacity/metros" },
    ({ json }) => (json as { capacity?: Offers }).capacity,
  );
  if (!offers.ok) return offers;
  const unlisted = wanted.filter((placement) => !isOffered(offers.value, placement));
  if (unlisted.length === 0) return ok(undefined);
  // A device of a plan that is no longer sold can still be reinstalled.
  const devices = await project.list();
  if (!devices.ok) return devices;
  const wrong = unlisted.find(
    ({ plan, metro }) => !devices.value.some(({ details, location }) => details.plan === plan && location === metro),
  );
  if (!wrong) return ok(undefined);
  return fail(fault("InvalidSpec", operation, `Equinix offers no plan "${wrong.plan}" in the metro "${wrong.metro}"`));
}
