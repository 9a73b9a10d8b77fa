import { type ApiRequest, answer, type Routes, refuse } from "./api.ts";
import type { Cloud, ServerGroup } from "./cloud.ts";

interface GroupBody {
  readonly server_group: { readonly name: string; readonly policy?: string; readonly policies?: readonly string[] };
}

/** From this microversion on, a group has one `policy` in place of a list. */
const policyMinor = 64;
const policies = ["affinity", "anti-affinity", "soft-affinity", "soft-anti-affinity"];

export function serverGroupRoutes(cloud: Cloud, { project, query, body }: ApiRequest, minor: number): Routes {
  const own = (): ServerGroup[] => cloud.serverGroups.filter((group) => group.project === project);
  const find = (id: string): ServerGroup =>
    own().find((group) => group.id === id) ?? refuse(404, `Instance group ${id} could not be found.`);
  const view = (group: ServerGroup): object => ({
    id: group.id,
    name: group.name,
    project_id: project,
    members: cloud.membersOf(group).map(({ id }) => id),
    ...(minor >= policyMinor ? { policy: group.policy, rules: {} } : { policies: [group.policy], metadata: {} }),
  });

  return {
    // The list is cut at the page size with no link to the rest, and goes on only by `offset`.
    "GET /os-server-groups": () => {
      const page = own()
        .slice(Number(query.get("offset")))
        .slice(0, cloud.settings.pageSize);
      return answer(200, { server_groups: page.map(view) });
    },
    "GET /os-server-groups/:id": (id) => answer(200, { server_group: view(find(id)) }),
    "POST /os-server-groups": () => {
      const { name, ...fields } = (body as GroupBody).server_group;
      const policy = (minor >= policyMinor ? fields.policy : fields.policies?.[0]) ?? "";
      if (!policies.includes(policy) || Object.keys(fields).length > 1 || name.length > 255) {
        refuse(400, "Invalid input for field/attribute server_group.");
      }
      if (own().length >= cloud.quota.serverGroups) refuse(403, "Quota exceeded, too many server groups.");
      const group = { id: cloud.net.nextId(), name, project, policy };
      cloud.serverGroups.push(group);
      return answer(200, { server_group: view(group) });
    },
    // Nova does not ask whether it has members.
    "DELETE /os-server-groups/:id": (id) => {
      cloud.serverGroups.splice(cloud.serverGroups.indexOf(find(id)), 1);
      return answer(204);
    },
  };
}
