import { closed, count, flag, text, textMap, textOrInteger } from "@hostwright/core";
import * as Type from "typebox";

/** Nova's limit for a metadata value, in which some of these names are recorded. */
const short = { maxLength: 255 };

const bootVolume = closed(
  {
    sizeGiB: count("The volume's size.", 1),
    type: Type.Optional(text("The volume type. Default: the cloud's.")),
  },
  "Boot from a new volume made from the image. It is deleted with the server.",
);

const floatingIP = closed(
  {
    network: Type.Optional(
      text("Allocate an address on this external network, and release it with the server.", short),
    ),
    address: Type.Optional(
      text("Attach this address, which the project already has. It is never released.", { format: "ipv4" }),
    ),
  },
  "A floating IP for the port on the first network. Give `network` or `address`.",
);

const fallback = closed({
  flavor: Type.Optional(textOrInteger("Another flavor. Default: the first choice.")),
  availabilityZone: Type.Optional(text("Another zone. Default: the first choice.")),
});

export const schema = closed(
  {
    flavor: textOrInteger("The flavor's name or id."),
    image: text("The image's name or id.", short),
    networks: Type.Array(text("A HostNetwork, or another network's name or id."), {
      description: "The server gets one port on each of these networks, in order.",
    }),
    securityGroups: Type.Optional(
      Type.Array(text("A HostFirewall, or another security group's name or id."), {
        minItems: 1,
        description: "The security groups of the server's ports. Default: the project's `default` group.",
      }),
    ),
    keyPair: Type.Optional(text("The name of a key pair of the user who logs in.")),
    availabilityZone: Type.Optional(text("The availability zone. Default: Nova chooses.")),
    serverGroup: Type.Optional(text("The name or id of an existing server group, for affinity or anti-affinity.")),
    bootVolume: Type.Optional(bootVolume),
    configDrive: flag("Offer the user data on a drive as well as from the metadata service. Default false."),
    floatingIP: Type.Optional(floatingIP),
    metadata: Type.Optional(textMap("Metadata kept on the server. Other keys are left alone.", short)),
    fallbacks: Type.Optional(
      Type.Array(fallback, { description: "Flavors and zones to try, in order, when no hypervisor has room." }),
    ),
  },
  "A Nova server.",
);

export const settingsSchema = closed(
  {
    regionalProviderID: flag(
      "Write providerIDs as `openstack://REGION/ID`, for a cloud controller run with OS_CCM_REGIONAL. Default false.",
    ),
    softSpread: flag(
      "Let the members of a pool with `spread.hosts` share a hypervisor when no other has room. It applies to new server groups. Default false.",
    ),
  },
  "Settings of an OpenStack project.",
);

export type OpenStackSpec = Type.Static<typeof schema>;
export type OpenStackSettings = Type.Static<typeof settingsSchema>;
