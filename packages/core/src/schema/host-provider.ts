import * as Type from "typebox";
import { count, date, duration, name, oneOf, secretRef, text } from "./common.ts";

export const hostProviderFields = {
  type: text("The kind of provider. It cannot change once hosts are bound."),
  fleet: name("The ownership mark. Two fleets can share an account. It cannot change once hosts are bound.", 40),
  secretRef: secretRef("The secret with the account's credentials and endpoint."),
  mode: Type.Optional(
    oneOf(["Manage", "Observe"], "Observe writes nothing to the provider or to Nodes. Default Manage."),
  ),
  maxInFlight: Type.Optional(count("How many hosts may install at once. Default 50 for physical hosts, else all.", 1)),
  maxDestroy: Type.Optional(
    count(
      "How many servers may be destroyed in an hour without approval. Default: 3, or a tenth of the fleet if more.",
    ),
  ),
  maxCreate: Type.Optional(
    count("How many cloud servers may be added in an hour without approval. Default: 20, or the fleet's size if more."),
  ),
  overwriteUntil: Type.Optional(
    date("Until this time, any unknown machine of this provider may be wiped and installed. It is for a new rack."),
  ),
  listingInterval: Type.Optional(duration("Time between listings at rest. Default 1m, or longer to spare a budget.")),
  listingLag: Type.Optional(duration("The longest that a listing may miss a new server. Default 1m.")),
  requestTimeout: Type.Optional(duration("The deadline of one request. Default 30s.")),
};

/** A spec may also have a block of settings that is named after its type. */
export type HostProviderSpec = Type.Static<Type.TObject<typeof hostProviderFields>> & {
  readonly [providerType: string]: unknown;
};
