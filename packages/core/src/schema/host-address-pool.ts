import * as Type from "typebox";
import { count, name, text } from "./common.ts";

export const hostAddressPoolFields = {
  ranges: Type.Array(text("A range such as 10.20.0.10-10.20.0.250, a CIDR, or one address."), {
    minItems: 1,
    maxItems: 1000,
    description: "The addresses to give out. They are all IPv4 or all IPv6.",
  }),
  prefix: count("The subnet's prefix length, for `@@hostwright.prefix.NAME@@`.", 0, 128),
  gateway: Type.Optional(text("The subnet's gateway, for `@@hostwright.gateway.NAME@@`. It is never given out.")),
  alias: Type.Optional(
    name("The NAME in its placeholders. Default: its own name. Kustomize's `namePrefix` leaves this one as it is."),
  ),
};

export type HostAddressPoolSpec = Type.Static<Type.TObject<typeof hostAddressPoolFields>>;
