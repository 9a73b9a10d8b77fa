import { isHostname, type Server } from "@hostwright/core";
import {
  type Conversion,
  type Converter,
  idleNote,
  isPublicUrl,
  type Manifest,
  midway,
  noImageNote,
  unlessEmpty,
} from "./manifest.ts";

const install = "spec.status.installImage";

/** What the controller observed or counted. In `v1beta1` it shares `spec.status` with how the host was installed. */
const observations = [
  "hetznerClusterRef",
  "hardwareDetails",
  "ipv4",
  "ipv6",
  "rebootTypes",
  "sshStatus",
  "errorType",
  "errorCount",
  "errorMessage",
  "provisioningState",
  "lastUpdated",
  "rebootTriggeredAt",
  "rebooted",
  "nodeBootID",
  "conditions",
  "v1beta2",
];

function imageOf(manifest: Manifest): object | undefined {
  const url = manifest.text(`${install}.image.url`);
  const field = url === undefined ? "path" : "url";
  const usable = url === undefined || (url.startsWith("http") && isPublicUrl(url));
  return usable ? unlessEmpty({ url: manifest.carry(`${install}.image.${field}`) }) : undefined;
}

function volumeOf(manifest: Manifest, at: string, filesystemField: string): object {
  const [mount, filesystem] = [manifest.carry(`${at}.mount`), manifest.carry(`${at}.${filesystemField}`)];
  const size = manifest.carry(`${at}.size`);
  if (mount === "lvm") return { volumeGroup: filesystem, size };
  return { mount, filesystem: mount === "swap" ? undefined : filesystem, size };
}

function layoutOf(manifest: Manifest): object {
  // Subvolumes have no counterpart, and the partitions make no sense without them.
  if (manifest.items(`${install}.btrfsDefinitions`).length > 0) return {};
  const partitions = manifest.items(`${install}.partitions`).flatMap((at) => {
    const volume = volumeOf(manifest, at, "fileSystem");
    // A UEFI machine gets this one by itself.
    return manifest.text(`${at}.fileSystem`) === "esp" ? [] : volume;
  });
  const logicalVolumes = manifest.items(`${install}.logicalVolumeDefinitions`).map((at) => ({
    volumeGroup: manifest.carry(`${at}.vg`),
    name: manifest.carry(`${at}.name`),
    ...volumeOf(manifest, at, "filesystem"),
  }));
  return { partitions: unlessEmpty(partitions), logicalVolumes: unlessEmpty(logicalVolumes) };
}

function disksOf(manifest: Manifest): object {
  const wwns = ["spec.rootDeviceHints.wwn", ...manifest.items("spec.rootDeviceHints.raid.wwn")];
  const rootDevices = wwns.flatMap((path) => (manifest.peek(path) ? { wwn: manifest.carry(path) } : []));
  const [raid, level] = [manifest.carry(`${install}.swraid`), manifest.carry(`${install}.swraidLevel`)];
  return { rootDevices: unlessEmpty(rootDevices), raidLevel: raid && rootDevices.length > 1 ? level : undefined };
}

function statusPathOf(manifest: Manifest): string {
  return manifest.peek("spec.status") ? "spec.status" : "status";
}

function addressOf(manifest: Manifest): string | undefined {
  const status = statusPathOf(manifest);
  return manifest.text(`${status}.ipv4`) ?? manifest.text(`${status}.ipv6`);
}

function convert(manifest: Manifest, name: string, listing: readonly Server[] | undefined): Conversion {
  for (const field of observations) manifest.carry(`spec.status.${field}`);
  const state = manifest.text(`${statusPathOf(manifest)}.provisioningState`);
  if (state !== undefined && state !== "provisioned") return midway(state);
  const number = manifest.peek("spec.serverID");
  const fromGit = addressOf(manifest) === undefined;
  const listed = fromGit ? listing?.find(({ id }) => id === String(number)) : undefined;
  const ip = addressOf(manifest) ?? listed?.addresses[0]?.address;
  if (ip === undefined) {
    const reason = listing
      ? `the account has no server ${number} with an address.`
      : "it has no status, and so no IP address. Run `hostwright import SOURCE --from FILE`, which asks Robot for it.";
    return { kind: "refused", reason };
  }

  const machine = manifest.text("spec.consumerRef.name");
  // Without a status it may well be in service, and adoption is what leaves it alone.
  const serving = state !== undefined || machine !== undefined || fromGit;
  const listedName = listed && isHostname(listed.name) && listed.name !== name ? listed.name : undefined;
  const image = imageOf(manifest);
  const notes = [
    ...(serving ? [] : [idleNote]),
    ...(fromGit ? ["It has no status, so it is taken to be in service."] : []),
    ...(serving && !image ? [noImageNote("hetznerRobot")] : []),
  ];
  const sshPort = manifest.carry("spec.status.sshSpec.portAfterInstallImage");
  const spec = {
    hostname: machine ? `bm-${machine}` : listedName,
    ...(serving ? { adopt: {} } : { state: "Inspected" }),
    paused: manifest.carry("spec.maintenanceMode") === true || undefined,
    hetznerRobot: {
      serverNumber: manifest.carry("spec.serverID"),
      ip,
      image,
      ...disksOf(manifest),
      ...layoutOf(manifest),
      ssh: unlessEmpty({ port: sshPort === 22 ? undefined : sshPort || undefined }),
    },
  };
  return { kind: "host", spec, notes };
}

export const hetznerBareMetalHost: Converter = {
  type: "hetznerRobot",
  advice:
    "Pause the Cluster before the first sync. Check that each `hostname` is its Node's name: with constant host names it is bm-CLUSTER-SERVERID. If the Nodes' provider IDs are hcloud://bm-N, give the HostProvider `hetznerRobot: {providerIDFormat: legacy}`.",
  needsListing: (manifest) => addressOf(manifest) === undefined,
  convert,
};
