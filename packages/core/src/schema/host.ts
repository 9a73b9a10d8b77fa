import * as Type from "typebox";
import { userDataKeyPattern } from "../placeholders.ts";
import { closed, date, duration, flag, name, oneOf, text, textList, textMap, textOrInteger } from "./common.ts";
import { windows } from "./windows.ts";

const dataKey = Type.String({
  pattern: userDataKeyPattern,
  title: "`value`, or a key that starts with `user-data`",
  description: "The key to read. Default `value`. Other keys are refused, so that no credential can be sent to a host.",
});

export const dataSourceFields = {
  inline: Type.Optional(Type.String({ description: "The text itself." })),
  secretRef: Type.Optional(
    closed({ name: name("The secret's name.", 253), key: Type.Optional(dataKey) }, "A secret that holds the text."),
  ),
  configMapRef: Type.Optional(
    closed(
      { name: name("The ConfigMap's name.", 253), key: Type.Optional(text("The key to read. Default `value`.")) },
      "A ConfigMap that holds the text. Its content counts as if it were inline.",
    ),
  ),
};

const userDataFields = {
  ...dataSourceFields,
  gzipBase64: Type.Optional(text("The text itself, gzipped and in base64.")),
};

const taint = closed({
  key: text("The taint's key."),
  value: Type.Optional(Type.String({ description: "The taint's value." })),
  effect: oneOf(["NoSchedule", "PreferNoSchedule", "NoExecute"], "The taint's effect."),
});

const drain = closed(
  {
    timeout: Type.Optional(duration("How long evictions may take before the host is Stalled. Default 10m.")),
    volumeTimeout: Type.Optional(duration("How long volumes may take to detach. Default 5m.")),
    force: flag("Go on once a deadline has passed, with pods or volumes left. Default false."),
  },
  "What happens before the host is destroyed, reinstalled, rebooted or powered off.",
);

const node = closed(
  {
    cluster: name("The HostCluster that this host joins."),
    labels: Type.Optional(textMap("Labels kept on the Node.")),
    annotations: Type.Optional(textMap("Annotations kept on the Node.")),
    taints: Type.Optional(Type.Array(taint, { description: "Taints kept on the Node." })),
    join: Type.Optional(oneOf(["kubeadm"], "Add a ready-made `kubeadm join` to the user data.")),
    role: Type.Optional(
      oneOf(["Worker", "ControlPlane"], "ControlPlane makes it a member of a cluster with `kubeadm`. Default Worker."),
    ),
    drain: Type.Optional(drain),
  },
  "Set when this host is a Kubernetes Node.",
);

/** The fields of a Host's spec that a pool's template has too. */
export const templateFields = {
  provider: name("The HostProvider that holds this host."),
  hostname: Type.Optional(
    text("The name of the server and of its Node. Takes placeholders. Default: the Host's name.", { maxLength: 253 }),
  ),
  userData: Type.Optional(closed(userDataFields, "First-boot data, such as a cloud-config. Takes placeholders.")),
  networkData: Type.Optional(closed(dataSourceFields, "Network settings of a physical host. Takes placeholders.")),
  vars: Type.Optional(
    textMap("Values for `@@hostwright.vars.NAME@@`.", { pattern: "^[^\\x00-\\x1f\\x7f]*$", title: "one line of text" }),
  ),
  addressPools: Type.Optional(
    Type.Array(name("A HostAddressPool."), {
      description: "Each of these gives the host a static address, as `@@hostwright.address.POOL@@`.",
    }),
  ),
  provisioningTimeout: Type.Optional(
    duration("How long the host may take to become Ready before it is Stalled. Default 20m; 1h for physical hosts."),
  ),
  node: Type.Optional(node),
};

export const hostFields = {
  ...templateFields,
  state: Type.Optional(
    oneOf(
      ["Provisioned", "Absent", "Inspected", "Available"],
      "What the host should be. Default Provisioned. Inspected and Available are for physical hosts.",
    ),
  ),
  powered: flag("Whether the host runs. Default true when Provisioned, false when Available."),
  paused: flag("Observe this host and change nothing. Default false."),
  previousName: Type.Optional(name("The name that this Host had before. Its server is marked anew and kept.")),
  deletionPolicy: Type.Optional(
    oneOf(["Retain", "Delete"], "What removing this Host does to its server. Default Retain."),
  ),
  updatePolicy: Type.Optional(
    oneOf(["Report", "Replace"], "What to do when a field cannot change in place. Default Report."),
  ),
  windows,
  onVanished: Type.Optional(
    oneOf(["Hold", "Recreate"], "What to do when a server that once ran is gone. Default Hold."),
  ),
  adopt: Type.Optional(
    closed(
      { serverId: Type.Optional(textOrInteger("The provider's id of the server. Physical hosts need none.")) },
      "Take over a running server as it is.",
    ),
  ),
  overwriteUntil: Type.Optional(
    date("Until this time (a date counts to its end, in UTC), an unknown machine may be wiped and installed."),
  ),
  addresses: Type.Optional(textList("IP addresses that the provider does not report, such as a VLAN's.")),
  dnsNames: Type.Optional(textList("Names besides the host name that the kubelet's certificate may carry.")),
};

/** A spec also has one block that is named after its provider's type. */
type Blocks = { readonly [providerType: string]: unknown };

export type HostSpec = Type.Static<Type.TObject<typeof hostFields>> & Blocks;
export type TemplateSpec = Type.Static<Type.TObject<typeof templateFields>> & Blocks;
export type WantedState = NonNullable<HostSpec["state"]>;
export type NodeSpec = Type.Static<typeof node>;
export type Taint = Type.Static<typeof taint>;
export type DataSource = NonNullable<HostSpec["userData"]>;
