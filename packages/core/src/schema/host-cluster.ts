import * as Type from "typebox";
import { closed, count, duration, flag, secretRef } from "./common.ts";

export const hostClusterFields = {
  secretRef: Type.Optional(secretRef("A secret with the key `kubeconfig`. Left out: the cluster the manager runs in.")),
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
