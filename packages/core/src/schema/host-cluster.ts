import * as Type from "typebox";
import { closed, count, duration, flag, secretRef, text } from "./common.ts";

const hostPattern = "\\[[0-9a-fA-F:.]+\\]|[a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?";
const portPattern = "[1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]";

const endpoint = closed(
  {
    address: text("The API server's address as hosts reach it. It is trusted as written.", {
      pattern: `^(${hostPattern}):(${portPattern})$`,
      title: "host:port, with IPv6 in brackets",
    }),
  },
  "What hosts join. Default: the address in kube-public/cluster-info, or else the kubeconfig's.",
);

export const hostClusterFields = {
  secretRef: Type.Optional(secretRef("A secret with the key `kubeconfig`. Left out: the cluster the manager runs in.")),
  endpoint: Type.Optional(endpoint),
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
