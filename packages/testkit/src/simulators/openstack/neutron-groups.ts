import { refuse } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import type { Rule, SecurityGroup } from "./networking.ts";
import { type Collection, findIn, findOwn, shown } from "./neutron-collection.ts";
import { rangeOf } from "./ranges.ts";

const protocolNumbers: Readonly<Record<string, number>> = {
  icmp: 1,
  ipip: 4,
  tcp: 6,
  udp: 17,
  gre: 47,
  esp: 50,
  ah: 51,
  "ipv6-icmp": 58,
  vrrp: 112,
  sctp: 132,
};

function numberOf(protocol: string | null | undefined): number | undefined {
  if (protocol === null || protocol === undefined) return undefined;
  const number = protocolNumbers[protocol] ?? Number(protocol);
  return number <= 255
    ? number
    : refuse(400, `Security group rule protocol ${protocol} not supported.`, "SecurityGroupRuleInvalidProtocol");
}

function checkPorts({ protocol, port_range_min: min = null, port_range_max: max = null }: Partial<Rule>): void {
  const number = numberOf(protocol);
  // For ICMP the two are a type and a code.
  if ((min === null && max === null) || number === 1 || number === 58) return;
  if (number === undefined) {
    refuse(400, "Must also specify protocol if port range is given.", "SecurityGroupProtocolRequiredWithPorts");
  }
  if (![6, 17, 132].includes(number)) {
    refuse(400, `Ports cannot be specified for protocol ${number}.`, "SecurityGroupInvalidProtocolForPort");
  }
  if (min === null || max === null || min > max) {
    refuse(400, "For TCP/UDP protocols, port_range_min must be <= port_range_max", "SecurityGroupInvalidPortRange");
  }
  if (min < 1 || max > 65_535)
    refuse(400, `Invalid value for port ${min < 1 ? min : max}`, "SecurityGroupInvalidPortValue");
}

/** Neutron stores a rule in words of its own: every port is no range at all, and ICMP over IPv6 has another name. */
function stored(body: Partial<Rule>): Partial<Rule> & Pick<Rule, "direction" | "ethertype"> {
  const { direction = "", ethertype = "IPv4", remote_ip_prefix: prefix } = body;
  checkPorts(body);
  if (prefix && body.remote_group_id) {
    refuse(
      400,
      "Only one of remote_ip_prefix or remote_group_id may be provided.",
      "SecurityGroupMultipleRemoteEntites",
    );
  }
  if (prefix && `IPv${rangeOf(prefix)?.version}` !== ethertype) {
    refuse(400, `Conflicting value ethertype ${ethertype} for CIDR ${prefix}`, "SecurityGroupRuleParameterConflict");
  }
  return {
    ...body,
    direction,
    ethertype,
    ...(ethertype === "IPv6" && body.protocol === "icmp" && { protocol: "ipv6-icmp" }),
    ...(body.port_range_min === 1 && body.port_range_max === 65_535 && { port_range_min: null, port_range_max: null }),
  };
}

/** Rules that differ only in their description, or in how they say "anywhere", are the same. */
function identityOf(rule: Partial<Rule>): string {
  const { security_group_id, direction, ethertype, port_range_min, port_range_max, remote_group_id } = rule;
  const remote = rule.remote_ip_prefix?.endsWith("/0") ? null : rule.remote_ip_prefix;
  const protocol = numberOf(rule.protocol);
  return [
    security_group_id,
    direction,
    ethertype,
    protocol,
    port_range_min,
    port_range_max,
    remote,
    remote_group_id,
  ].join();
}

export function rules(cloud: Cloud, project: string): Collection<Rule> {
  const { net } = cloud;

  function touch({ security_group_id }: Rule): void {
    const group = net.groups.get(security_group_id);
    if (group) group.revision_number++;
  }

  return {
    key: "security_group_rule",
    items: net.rules,
    quota: cloud.quota.securityGroupRules,
    missing: (id) => ["SecurityGroupRuleNotFound", `Security group rule ${id} does not exist`],
    fixedFields: [
      ...["security_group_id", "direction", "ethertype", "protocol"],
      ...["port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id"],
    ],
    changingFields: [],
    view: (rule) => ({
      ...rule,
      name: undefined,
      remote_address_group_id: null,
      normalized_cidr: rangeOf(rule.remote_ip_prefix ?? "")?.cidr ?? null,
    }),
    create(body) {
      const group = findOwn(groups(cloud, project), project, body.security_group_id, "create_security_group_rule");
      if (body.remote_group_id) findIn(groups(cloud, project), project, body.remote_group_id);
      const fields = stored(body);
      const twin = [...net.rules.values()].find((rule) => identityOf(rule) === identityOf(fields));
      if (twin) refuse(409, `Security group rule already exists. Rule id is ${twin.id}.`, "SecurityGroupRuleExists");
      const rule = net.addRule(group, fields);
      touch(rule);
      return rule;
    },
    update: () => refuse(404, "The resource could not be found.", "HTTPNotFound"),
    remove: touch,
  };
}

export function groups(cloud: Cloud, project: string): Collection<SecurityGroup> {
  const { net } = cloud;
  return {
    key: "security_group",
    items: net.groups,
    quota: cloud.quota.securityGroups,
    missing: (id) => ["SecurityGroupNotFound", `Security group ${id} does not exist`],
    fixedFields: [],
    changingFields: ["stateful"],
    view: (group) => ({
      ...group,
      shared: group.project_id !== project,
      security_group_rules: [...net.rules.values()]
        .filter((rule) => rule.security_group_id === group.id)
        .map((rule) => shown(rules(cloud, project), rule)),
    }),
    create: (body) =>
      body.name === "default"
        ? refuse(409, "Default security group already exists.", "SecurityGroupDefaultAlreadyExists")
        : net.addGroup({ ...body, ...net.owned(project, body) }),
    remove({ id, name }) {
      if ([...net.ports.values()].some((port) => port.groups.some((group) => group.id === id))) {
        refuse(409, `Security Group ${id} in use.`, "SecurityGroupInUse");
      }
      if (name === "default") {
        refuse(409, "Insufficient rights for removing default security group.", "SecurityGroupCannotRemoveDefault");
      }
      // Other groups lose, without a word, their rules that name this one.
      for (const rule of net.rules.values()) {
        if (rule.security_group_id === id || rule.remote_group_id === id) net.rules.delete(rule.id);
      }
    },
  };
}
