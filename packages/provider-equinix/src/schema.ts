import { closed, flag, oneOf, text, textList } from "@hostwright/core";
import * as Type from "typebox";

export const uuidPattern = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";
export const onDemand = "on-demand";
const nextAvailable = "next-available";

function reservation(description: string): Type.TOptional<Type.TString> {
  return Type.Optional(
    Type.String({
      pattern: `^(${uuidPattern}|${nextAvailable}|${onDemand})$`,
      title: `a reservation's id in lower case, \`${nextAvailable}\` or \`${onDemand}\``,
      description,
    }),
  );
}

const fallback = closed({
  plan: Type.Optional(text("The plan to try. Default: the first choice's.")),
  metro: Type.Optional(text("The metro to try. Default: the first choice's.")),
  reservation: reservation("The reservation to try. Default: the first choice's."),
});

const userId = Type.String({ pattern: `^${uuidPattern}$`, title: "a user's id in lower case" });

export const schema = closed(
  {
    plan: text("The plan's slug, such as c3.small.x86."),
    operatingSystem: text("The operating system's slug, such as ubuntu_24_04, or custom_ipxe."),
    metro: text("The metro's code, such as da, or `any`."),
    reservation: reservation("The reserved hardware to use. Default `on-demand`."),
    fallbacks: Type.Optional(
      Type.Array(fallback, { description: "What to try, in order, when the first choice is out of stock." }),
    ),
    ipxeScriptUrl: Type.Optional(text("The iPXE script that custom_ipxe boots.")),
    alwaysPxe: flag("Boot from iPXE every time, and not only the first."),
    sshKeys: Type.Optional(
      textList(
        "Labels or ids of the project's SSH keys. With neither this nor `sshUsers`, Equinix installs every key of the project and its organisation; `[]` installs none.",
      ),
    ),
    sshUsers: Type.Optional(Type.Array(userId, { description: "Ids of the users whose own SSH keys are installed." })),
    publicIPv4: flag("Whether the device has a public IPv4 address. Default true."),
    publicIPv6: flag("Whether the device has a public IPv6 address. Default true."),
    billingCycle: Type.Optional(oneOf(["hourly", "daily", "monthly", "yearly"], "How the device is billed.")),
    description: Type.Optional(Type.String({ description: "The description kept on the device." })),
    tags: Type.Optional(textList("Tags kept on the device. Other people's tags stay.")),
    preserveData: flag("Spare all disks but the system's in a reinstall. Default false."),
  },
  "An Equinix Metal device.",
);

export type EquinixSpec = Type.Static<typeof schema>;

export interface Placement {
  readonly plan: string;
  readonly metro: string;
  readonly reservation: string;
}

export function placementsOf({ plan, metro, reservation = onDemand, fallbacks = [] }: EquinixSpec): Placement[] {
  return [{}, ...fallbacks].map((choice) => ({ plan, metro, reservation, ...choice }));
}

export function placementKey({ plan, metro, reservation }: Placement): string {
  return `${plan} in ${metro}${reservation === onDemand ? "" : ` (reservation ${reservation})`}`;
}

export function isReservationId(reservation: string | undefined): reservation is string {
  return reservation !== undefined && reservation !== onDemand && reservation !== nextAvailable;
}
