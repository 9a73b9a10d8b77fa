import { closed, count, flag, oneOf, text } from "@hostwright/core";
import * as Type from "typebox";

function port(description: string): Type.TOptional<Type.TInteger> {
  return Type.Optional(count(description, 1, 65_535));
}

// installimage has no quoting and passes some values to `eval`, so whatever reaches its config is held to a pattern.
const size = text("Such as 512M, 40G or 2T, or `all` for the rest.", {
  pattern: "^([1-9][0-9]{0,7}[MGT]|all)$",
  title: "a size such as 512M, 40G or 2T, or `all`",
});
const mount = text("The mount point, or `swap`.", {
  pattern: "^(swap|/|(/[a-z0-9_][-a-z0-9_.]*)+)$",
  title: "`swap`, or an absolute path of lower-case letters, digits, '-', '_' and '.'",
});
const filesystem = Type.Optional(oneOf(["ext4", "ext3", "xfs", "btrfs"], "The file system. Default ext4."));

function lvmName(description: string): Type.TString {
  return text(description, {
    pattern: "^[a-z][a-z0-9_]*$",
    maxLength: 64,
    title: "lower-case letters, digits and '_'",
  });
}

const partition = closed({
  mount: Type.Optional(mount),
  volumeGroup: Type.Optional(lvmName("In place of `mount`: the LVM volume group that fills this partition.")),
  filesystem,
  size,
});

const logicalVolume = closed({
  volumeGroup: lvmName("The volume group that holds it."),
  name: lvmName("The volume's name."),
  mount,
  filesystem,
  size,
});

const diskHint = closed({
  wwn: Type.Optional(text("The World Wide Name, as lsblk prints it. Quote one that starts with 0x.")),
  serial: Type.Optional(text("The serial number.")),
  model: Type.Optional(text("Part of the model's name, in any case.")),
  minSizeGiB: Type.Optional(count("The least size.", 1, 1_000_000)),
  maxSizeGiB: Type.Optional(count("The greatest size.", 1, 1_000_000)),
  rotational: flag("True for a hard disk, false for an SSD."),
  all: flag("Take every disk that matches. By default exactly one must."),
});

const image = closed(
  {
    url: text("An http(s) URL, or a path in the rescue system such as /root/.oldroot/nfs/images/….", {
      pattern: "^(https?://|/)[^\\x00-\\x20\\x7f]+$",
      maxLength: 4096,
      title: "an http(s) URL or an absolute path, without spaces",
    }),
    checksum: Type.Optional(
      text("The digest of the file as it is downloaded. It is checked before any disk is written.", {
        pattern: "^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128})$",
        title: "a SHA-256 or SHA-512 digest in hex, with or without `sha256:` or `sha512:`",
      }),
    ),
    format: Type.Optional(
      oneOf(["tar", "raw"], "A root file system for installimage, or a whole disk's image. Default tar."),
    ),
    seed: Type.Optional(
      oneOf(
        ["nocloud", "ignition"],
        "Where a raw image looks for user data: a CIDATA partition (Talos, cloud-init), or config.ign on the OEM partition (Flatcar). Default nocloud.",
      ),
    ),
  },
  "The system to install.",
);

export const robotSchema = closed({
  serverNumber: count("The server's number in Robot.", 1, Number.MAX_SAFE_INTEGER),
  ip: text("The server's main IP address. It must belong to that number, which guards against a typo.", {
    format: "ip",
  }),
  image: Type.Optional(image),
  rootDevices: Type.Optional(
    Type.Array(diskHint, {
      minItems: 1,
      maxItems: 64,
      description: "The disks to install on. Leave it out to have the status list the server's disks.",
    }),
  ),
  raidLevel: Type.Optional(
    Type.Unsafe<0 | 1 | 5 | 6 | 10>({
      type: "integer",
      enum: [0, 1, 5, 6, 10],
      description: "Software RAID across the root devices. Default 1 where there are several.",
    }),
  ),
  partitions: Type.Optional(
    Type.Array(partition, {
      minItems: 1,
      maxItems: 64,
      description: "Default: 1G for /boot and the rest for /. A UEFI machine gets its EFI partition by itself.",
    }),
  ),
  logicalVolumes: Type.Optional(Type.Array(logicalVolume, { maxItems: 256, description: "LVM volumes." })),
  postInstall: Type.Optional(
    text("A script that runs inside the new system before its first boot. Default shell: bash."),
  ),
  readyPort: port("The first boot has succeeded once this TCP port answers. For systems that allow no SSH login."),
  checkDiskHealth: flag("Refuse to install on a disk that SMART reports as failing. Default true."),
  wipe: Type.Optional(
    closed(
      {
        scope: Type.Optional(oneOf(["system", "all"], "The root devices, or every disk. Default system.")),
        method: Type.Optional(
          oneOf(["zero", "quick"], "Overwrite with zeros, or only remove signatures and discard. Default zero."),
        ),
      },
      "What a wipe erases, and how.",
    ),
  ),
  ssh: Type.Optional(
    closed(
      {
        port: port("The installed system's SSH port. Default 22."),
        rescuePort: port("The rescue system's SSH port. Default 22."),
        acceptHostKey: Type.Optional(
          text("Trust this host key although another was pinned.", {
            pattern: "^SHA256:[A-Za-z0-9+/]{43}$",
            title: "a fingerprint as ssh-keygen -l prints it, starting with SHA256:",
          }),
        ),
      },
      "How the server is reached.",
    ),
  ),
});

export const robotSettingsSchema = closed({
  providerIDFormat: Type.Optional(
    oneOf(["hrobot", "legacy"], "Provider IDs as `hrobot://N`, or as the older `hcloud://bm-N`. Default hrobot."),
  ),
});

export type RobotSpec = Type.Static<typeof robotSchema>;
export type RobotSettings = Type.Static<typeof robotSettingsSchema>;
export type Image = Type.Static<typeof image>;
export type DiskHint = Type.Static<typeof diskHint>;
export type Partition = Type.Static<typeof partition>;
