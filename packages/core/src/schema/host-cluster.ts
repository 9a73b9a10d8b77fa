import * as Type from "typebox";
import { closed, count, duration, flag, name, openObject, secretRef, text } from "./common.ts";
import { dataSourceFields } from "./host.ts";

const hostPattern = "\\[[0-9a-fA-F:.]+\\]|[a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?";
export const portPattern = "[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]";

const endpoint = closed(
  {
    address: Type.Optional(
      text("The API server's address as hosts reach it. It is trusted as written.", {
        pattern: `^(${hostPattern}):(${portPattern})$`,
        title: "host:port, with IPv6 in brackets",
      }),
    ),
    loadBalancer: Type.Optional(name("The HostLoadBalancer in front of the API servers, in place of `address`.")),
  },
  "What hosts join. Default: the address in kube-public/cluster-info, or else the kubeconfig's.",
);

const manifest = closed({
  ...dataSourceFields,
  configMapRef: Type.Optional(
    closed(
      { name: name("The ConfigMap's name.", 253), key: Type.Optional(text("The key to read. Default: all, by name.")) },
      "A ConfigMap that holds the YAML.",
    ),
  ),
});

const kubeadm = closed(
  {
    version: text("The version of Kubernetes. Raising it upgrades the cluster.", {
      pattern: "^v1\\.(3[1-9]|[4-9][0-9])\\.(0|[1-9][0-9]{0,2})$",
      title: "a version such as v1.34.3, from v1.31.0 on",
    }),
    keysSecretRef: secretRef("The secret that `hostwright keys` made."),
    manifests: Type.Optional(
      Type.Array(manifest, {
        maxItems: 100,
        description: "Applied in order once the API answers, and again when they change.",
      }),
    ),
    clusterConfiguration: Type.Optional(
      openObject("Fields of kubeadm's ClusterConfiguration. A change replaces the members."),
    ),
    kubeletConfiguration: Type.Optional(openObject("Fields of the KubeletConfiguration. A change replaces all Nodes.")),
  },
  "Hostwright builds and upgrades this cluster.",
);

export const hostClusterFields = {
  secretRef: Type.Optional(
    secretRef("A secret with the key `kubeconfig`. Without it or `kubeadm`: the manager's own cluster."),
  ),
  endpoint: Type.Optional(endpoint),
  kubeadm: Type.Optional(kubeadm),
  maxUnavailable: Type.Optional(count("How many named hosts may be out at once, across providers. Default 1.", 1)),
  certificates: Type.Optional(
    closed(
      {
        serving: flag("Decide kubelets' serving certificate requests. Default true."),
        client: flag("Decide kubelets' client certificate requests. Default false."),
        maxLifetime: Type.Optional(
          duration("The longest lifetime that a request may ask for. Default 8808h (367 days)."),
        ),
      },
      "Which certificate requests of this cluster's hosts are decided.",
    ),
  ),
};

export type HostClusterSpec = Type.Static<Type.TObject<typeof hostClusterFields>>;
export type KubeadmSpec = Type.Static<typeof kubeadm>;
