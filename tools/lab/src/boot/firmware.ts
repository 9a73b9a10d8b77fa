import { type Json, link, type Resource } from "./redfish.ts";

interface Image {
  readonly component: "bios" | "bmc";
  readonly version: string;
}

/** A machine's firmware and BIOS settings. What concerns the BIOS takes effect at its next start, as on a real one. */
export class Firmware {
  readonly versions = { bios: "1.0", bmc: "1.0" };
  readonly settings: Record<string, unknown> = { AssetTag: "none", BootDelay: 0 };
  /** The URL of each image that it was told to flash. */
  readonly flashes: string[] = [];
  #pendingSettings: Json = {};
  #pendingBios: string | undefined;

  /** Takes up what is pending, and gives QEMU's arguments by which the machine's system sees it. */
  start(): string[] {
    Object.assign(this.settings, this.#pendingSettings);
    this.versions.bios = this.#pendingBios ?? this.versions.bios;
    this.#pendingSettings = {};
    this.#pendingBios = undefined;
    return [
      "-smbios",
      `type=0,version=${this.versions.bios},uefi=on`,
      "-smbios",
      `type=3,asset=${this.settings.AssetTag}`,
    ];
  }

  /** An image is JSON that names its component and version. Anything else is refused. */
  async flash(url: string): Promise<void> {
    this.flashes.push(url);
    const { component, version } = (await (await fetch(url)).json()) as Image;
    if (component === "bios") this.#pendingBios = version;
    else this.versions.bmc = version;
  }

  resources(system: string): Record<string, Resource> {
    const pending = `${system}/Bios/Settings`;
    return {
      [`${system}/Bios`]: {
        read: { Attributes: this.settings, "@Redfish.Settings": { SettingsObject: link(pending) } },
      },
      [pending]: {
        read: { Attributes: this.#pendingSettings },
        write: ({ Attributes }) => this.#set(Attributes as Json),
      },
    };
  }

  #set(attributes: Json): void {
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value !== typeof this.settings[name]) throw new Error(`${name} is unknown, or of another type`);
    }
    this.#pendingSettings = { ...this.#pendingSettings, ...attributes };
  }
}
