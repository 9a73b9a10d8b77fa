import { groupBody } from "./bodies.ts";
import type { Behaviour } from "./managed.ts";
import { invalid } from "./refusal.ts";

export const placementGroups: Behaviour<"placement_groups"> = {
  collection: "placement_groups",
  make({ body }, common) {
    if ((body as { type?: string }).type !== "spread") invalid("type", "unknown placement group type");
    return { ...common, members: new Set() };
  },
  show: (_visit, group) => groupBody(group),
  users: (_project, { members }) => [...members],
  // No document says that a group with members is refused, so a client cannot count on it.
  release({ cloud, project }, { members }) {
    for (const machine of [...members].flatMap((id) => project.machines.get(id) ?? [])) {
      cloud.record("edit", machine);
      cloud.place(machine, undefined);
    }
  },
};
