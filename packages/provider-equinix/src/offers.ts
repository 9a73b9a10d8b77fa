import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { fieldOf, fitting, mapOf, maybe, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Device } from "./devices.ts";
import type { Project } from "./project.ts";
import { type EquinixSpec, isReservationId, onDemand, type Placement, placementsOf } from "./schema.ts";

/** The plans of each metro, in stock or not. */
const Offers = mapOf(mapOf(Type.Object({ level: maybe(Type.String()) })));
type Offers = Type.Static<typeof Offers>;

const Reservation = Type.Object({ id: Type.String(), plan: maybe(Type.Object({ slug: maybe(Type.String()) })) });
const Systems = Type.Array(
  Type.Object({ slug: maybe(Type.String()), provisionable_on: maybe(Type.Array(Type.String())) }),
);

const operation = "find plan";

function offerObstacle(offers: Offers, { plan, metro }: Placement): Fault | undefined {
  const levels = Object.entries(offers).flatMap(([code, plans]) =>
    [code, "any"].includes(metro) && Object.hasOwn(plans, plan) ? [plans[plan]?.level] : [],
  );
  if (levels.length === 0) {
    return fault("InvalidSpec", operation, `Equinix offers no plan "${plan}" in the metro "${metro}"`);
  }
  const soldOut = levels.every((level) => level === "unavailable");
  return soldOut ? fault("Capacity", operation, `${plan} is out of stock in ${metro}`) : undefined;
}

/** The hardware of the device that is replaced comes free once Equinix has wiped it. */
async function reservationObstacle(project: Project, at: Placement, replaced: Device): Promise<Fault | undefined> {
  const { reservation: own, plan } = replaced.details;
  const named = isReservationId(at.reservation);
  const sameKind = own !== undefined && plan === at.plan && [replaced.location, "any"].includes(at.metro);
  if (named ? own === at.reservation : sameKind) return undefined;
  const free = await project.listAll(
    {
      operation: "list reservations",
      path: path`/projects/${project.id}/hardware-reservations`,
      query: { provisionable: "only", include: "plan" },
    },
    "hardware_reservations",
    fitting(Reservation),
  );
  if (!free.ok) return free.fault;
  if (free.value.some(({ id, plan }) => (named ? id === at.reservation : plan?.slug === at.plan))) return undefined;
  const what = named ? `the reservation ${at.reservation} is not free` : `no reservation of ${at.plan} is free`;
  return fault("Capacity", "find reservation", what);
}

/** Refuses a plan or metro that Equinix does not have, and a Host for which no choice is in stock. */
export async function verifyPlacements(project: Project, spec: EquinixSpec, replaced?: Device): Promise<Result<void>> {
  const placements = placementsOf(spec);
  const offers = placements.some(({ reservation }) => reservation === onDemand)
    ? await project.http.send({ operation, method: "GET", path: "/capacity/metros" }, ({ json }) =>
        fieldOf(json, "capacity", Offers),
      )
    : ok({});
  if (!offers.ok) return offers;
  const obstacles: Fault[] = [];
  for (const at of placements) {
    const obstacle =
      at.reservation === onDemand
        ? offerObstacle(offers.value, at)
        : replaced && (await reservationObstacle(project, at, replaced));
    // A create moves on to a fallback only for want of stock. A plan also names a fallback that could never work.
    if (obstacle && obstacle.class !== "Capacity") return fail(obstacle);
    if (obstacle) obstacles.push(obstacle);
    else if (replaced) break;
  }
  return obstacles[0] && obstacles.length === placements.length ? fail(obstacles[0]) : ok(undefined);
}

export async function verifySystem({ http }: Project, slug: string, plan: string | undefined): Promise<Result<void>> {
  const operation = "find operating system";
  const systems = await http.send({ operation, method: "GET", path: "/operating-systems" }, ({ json }) =>
    fieldOf(json, "operating_systems", Systems),
  );
  if (!systems.ok) return systems;
  const system = systems.value.find((each) => each.slug === slug);
  if (!system) return fail(fault("InvalidSpec", operation, `Equinix offers no operating system "${slug}"`));
  const plans = system.provisionable_on ?? [];
  if (plan === undefined || plans.length === 0 || plans.includes(plan)) return ok(undefined);
  return fail(fault("InvalidSpec", operation, `${slug} cannot be installed on ${plan}`));
}
