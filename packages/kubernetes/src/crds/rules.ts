import {
  autoscalingProblems,
  dataFields,
  type Kind,
  type ObjectKind,
  oneSourceMessage,
  type Provider,
  type Providers,
  templateFields,
} from "@hostwright/core";

export interface Rule {
  /** The fields from the object down to `self`, where `*` is each item of a list. */
  readonly at: readonly string[];
  readonly rule: string;
  readonly message: string;
  readonly fieldPath?: string;
  /** The API server takes a rule on a string in a list only with a bound on what it costs. */
  readonly maxLength?: number;
}

/** CEL cannot spell every name that a provider's type may have, and Kubernetes gives the others an escape. */
function celName(field: string): string {
  return field.replaceAll("__", "__underscores__").replaceAll(".", "__dot__").replaceAll("-", "__dash__");
}

function exactlyOneOf(fields: readonly string[]): string {
  return `[${fields.map((field) => `has(self.${celName(field)})`).join(", ")}].exists_one(given, given)`;
}

function hostSpecRules(at: readonly string[], providers: Providers): Rule[] {
  const types = [...providers.keys()];
  const oneBlock = {
    at,
    rule: exactlyOneOf(types),
    message: `give exactly one provider's block: ${types.join(", ")}`,
  };
  const oneSource = dataFields.map((field) => ({
    at: [...at, field],
    rule: exactlyOneOf(Object.keys(templateFields[field].properties)),
    message: oneSourceMessage(field),
  }));
  const role = {
    at: [...at, "node"],
    rule: "!has(self.role) || self.role != 'ControlPlane' || has(self.join)",
    message: "a member of the control plane needs `join: kubeadm`",
  };
  return [oneBlock, ...oneSource, role];
}

/** An object whose field was changed before these rules were installed is stalled, and has to be able to go back. */
const stalled =
  "has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')";
const bound = "has(oldSelf.status.serverId)";
const hasMembers = "has(oldSelf.status.replicas) && oldSelf.status.replicas > 0";
/** Until a manager has seen an object, nobody can tell whether its server exists. */
const unseen = "oldSelf.status.observedGeneration < 0";

function fixed(field: string, unless: string, advice: string): Rule {
  return {
    at: [],
    rule: `self.spec.${field} == oldSelf.spec.${field} || ${unless}`,
    fieldPath: `.spec.${field}`,
    message: `this cannot change; ${advice}`,
  };
}

/** The fields that say which machine a Host is. A MAC address has several spellings. */
function identityRules({ type, fields, schema }: Provider): Rule[] {
  const identities = Object.entries(fields ?? {}).filter(([, effect]) => effect === "identity");
  return identities.map(([field]) => {
    const block = `spec.${celName(type)}`;
    const path = `${block}.${celName(field)}`;
    const isText = (schema.properties[field] as { type?: string } | undefined)?.type === "string";
    const [now, before] = ["self", "oldSelf"].map(
      (one) => `${one}.${path}${isText ? ".lowerAscii().replace('-', ':')" : ""}`,
    );
    const given = ["self", "oldSelf"].flatMap((one) => [`has(${one}.${block})`, `has(${one}.${path})`]);
    return {
      at: [],
      rule: `!(${[bound, ...given].join(" && ")}) || ${now} == ${before} || ${stalled}`,
      fieldPath: `.spec['${type}']['${field}']`,
      message: "this says which machine the Host is, and cannot change; add a new Host",
    };
  });
}

/** The manager shows the size in `replicas` for the scale subresource, so only another value can be refused. */
const autoscalingRules: readonly Rule[] = [
  { at: ["spec", "autoscaling"], rule: "self.min <= self.max", message: autoscalingProblems.bounds },
  { at: ["spec"], rule: "!has(self.autoscaling) || has(self.template.spec.node)", message: autoscalingProblems.noNode },
  {
    at: ["spec"],
    rule: "!has(self.autoscaling) || !has(self.template.spec.node) || !has(self.template.spec.node.role) || self.template.spec.node.role != 'ControlPlane'",
    message: autoscalingProblems.controlPlane,
  },
  {
    at: [],
    rule: "!has(self.spec.autoscaling) || !has(self.spec.replicas) || self.spec.replicas == (has(oldSelf.spec.replicas) ? oldSelf.spec.replicas : 0) || (has(oldSelf.status.assumedReplicas) && self.spec.replicas == oldSelf.status.assumedReplicas)",
    fieldPath: ".spec.replicas",
    message: autoscalingProblems.replicas,
  },
];

const isRange = "isCIDR(self) && cidr(self) == cidr(self).masked()";
const longestRange = 49;

const firewallRules: readonly Rule[] = [
  {
    at: ["spec", "rules", "*"],
    rule: "!has(self.port) || self.protocol in ['tcp', 'udp']",
    message: "only tcp and udp have ports",
  },
  {
    at: ["spec", "rules", "*", "cidrs", "*"],
    rule: isRange,
    message: "give a range with no host bits set, such as 192.0.2.0/24 or ::/0",
    maxLength: longestRange,
  },
];

const objectRules: Readonly<Record<ObjectKind, readonly Rule[]>> = {
  HostNetwork: [
    {
      at: ["spec", "cidr"],
      rule: `${isRange} && cidr(self).ip().family() == 4`,
      message: "give an IPv4 range with no host bits set, such as 10.0.0.0/16",
      maxLength: longestRange,
    },
  ],
  HostFirewall: firewallRules,
  HostPlacementGroup: [],
  HostLoadBalancer: [
    {
      at: ["spec", "ports"],
      rule: "self.all(one, self.exists_one(other, other.port == one.port))",
      message: "a port is listed twice",
    },
  ],
};

const forWorkers =
  "!has(self.template.spec.node) || !has(self.template.spec.node.role) || self.template.spec.node.role != 'ControlPlane'";

const memberPoolRules: readonly Rule[] = [
  {
    at: ["spec"],
    rule: `${forWorkers} || (has(self.replicas) && self.replicas % 2 == 1)`,
    message: "a control plane needs an odd number of replicas, such as 3",
  },
  ...["maxSurge", "maxUnavailable"].map((field) => ({
    at: ["spec"],
    rule: `${forWorkers} || !has(self.${field}) || self.${field} <= 1`,
    message: `members of a control plane change one at a time, so ${field} is 0 or 1`,
  })),
];

const clusterRules: readonly Rule[] = [
  {
    at: ["spec", "endpoint"],
    rule: exactlyOneOf(["address", "loadBalancer"]),
    message: "give one of address and loadBalancer",
  },
  {
    at: ["spec"],
    rule: "!has(self.kubeadm) || (has(self.endpoint) && !has(self.secretRef))",
    message: "with kubeadm, give an endpoint and no secretRef",
  },
  {
    at: ["spec", "kubeadm", "manifests", "*"],
    rule: exactlyOneOf(["inline", "configMapRef", "secretRef"]),
    message: "give one of inline, configMapRef and secretRef",
  },
];

/** The checks that need no other object. The engine makes them too; here they fail `kubectl apply` at once. */
export function rulesOf(kind: Kind, providers: Providers): Rule[] {
  switch (kind) {
    case "Host":
      return [
        ...hostSpecRules(["spec"], providers),
        fixed("provider", `!(${unseen} || ${bound}) || ${stalled}`, "add a new Host at the other provider"),
        ...[...providers.values()].flatMap(identityRules),
      ];
    case "HostPool":
      return [
        ...hostSpecRules(["spec", "template", "spec"], providers),
        ...memberPoolRules,
        fixed("template.spec.provider", `!(${unseen} || ${hasMembers}) || ${stalled}`, "add a new pool"),
        {
          at: ["spec"],
          rule: "!has(self.maxSurge) || !has(self.maxUnavailable) || self.maxSurge + self.maxUnavailable > 0",
          message: "with maxSurge and maxUnavailable both 0, no update could begin",
        },
        ...autoscalingRules,
      ];
    case "HostProvider":
      return [
        ...["type", "fleet"].map((field) => fixed(field, stalled, "add a new HostProvider")),
        ...[...providers.values()]
          .filter(({ settingsSchema }) => settingsSchema)
          .map(({ type }) => ({
            at: ["spec"],
            rule: `!has(self.${celName(type)}) || self.type == '${type}'`,
            message: `the block ${type} is for a HostProvider of that type`,
          })),
      ];
    case "HostNetwork":
    case "HostFirewall":
    case "HostPlacementGroup":
    case "HostLoadBalancer":
      return [
        ...objectRules[kind],
        fixed("provider", `!(${unseen} || has(oldSelf.status.id)) || ${stalled}`, `add a new ${kind}`),
      ];
    case "HostAddressPool":
      return [{ at: ["spec", "gateway"], rule: "isIP(self)", message: "give an IP address", maxLength: longestRange }];
    case "HostCluster":
      return [...clusterRules];
  }
}
