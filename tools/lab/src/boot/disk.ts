import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, mkdirSync, openSync, readSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { inController } from "./build.ts";

const mebibyte = 2 ** 20;
/** Where the image has its root, and where the agent starts an array's member: after room for an EFI partition. */
const installedRoot = 25 * mebibyte;
const arrayMember = 551 * mebibyte;

export interface DiskModel {
  readonly serial: string;
  readonly wwn: string;
  readonly gibibytes: number;
  readonly rotational: boolean;
}

/** A machine's disk: a sparse file, which tests write and read behind the machine's back. */
export class Disk {
  readonly file: string;
  readonly model: DiskModel;

  constructor(dir: string, model: DiskModel) {
    this.file = join(dir, `${model.serial}.raw`);
    this.model = model;
    writeFileSync(this.file, "");
    truncateSync(this.file, model.gibibytes * 1024 * mebibyte);
  }

  /** Gives it a partition table, and a file system at 1 MiB that holds `/data`. */
  fill(data: string): void {
    this.#run(["sfdisk", "--quiet", this.file], "label: gpt\nstart=1MiB, size=16MiB, type=linux\n");
    this.#makeFileSystem(mebibyte, data);
  }

  /** Puts such a file system on the software mirror that this disk is a member of. */
  fillArray(data: string): void {
    this.#makeFileSystem(this.#arrayStart(), data);
  }

  readArray(): string {
    return this.#readFile(this.#arrayStart(), "/data");
  }

  /** What is recognisable at the disk's start and where the lab's partitions begin, such as `["gpt", "ext4"]`. */
  signatures(): string[] {
    return [0, mebibyte, installedRoot, arrayMember].flatMap((offset) => {
      const probe = ["--probe", "--offset", `${offset}`, "--output", "export", this.file];
      const { stdout } = spawnSync("blkid", probe, { encoding: "utf8" });
      return /^(?:PT)?TYPE=(.*)$/m.exec(stdout)?.[1] ?? [];
    });
  }

  /** A file of the installed system's root. Empty if there is none. */
  readInstalled(path: string): string {
    return this.#readFile(installedRoot, path);
  }

  /** Covers all that `fill` wrote, apart from the spare partition table at the end. */
  digest(): string {
    return createHash("sha256")
      .update(this.#read(0, 17 * mebibyte))
      .digest("hex");
  }

  /** The member's superblock is 4 KiB in, and gives the offset of the data in sectors. */
  #arrayStart(): number {
    return arrayMember + 512 * this.#read(arrayMember + 4096 + 128, 4).readUInt32LE();
  }

  #read(position: number, length: number): Buffer {
    const bytes = Buffer.alloc(length);
    const file = openSync(this.file, "r");
    readSync(file, bytes, { position });
    closeSync(file);
    return bytes;
  }

  #makeFileSystem(offset: number, data: string): void {
    const content = `${this.file}.content`;
    mkdirSync(content, { recursive: true });
    writeFileSync(join(content, "data"), data);
    this.#run(["mke2fs", "-q", "-F", "-t", "ext4", "-d", content, "-E", `offset=${offset}`, this.file, "16M"]);
  }

  #readFile(offset: number, path: string): string {
    return this.#run(["debugfs", "-R", `cat ${path}`, `${this.file}?offset=${offset}`]);
  }

  #run(command: readonly string[], input = ""): string {
    return execFileSync(...inController([], command), {
      cwd: dirname(this.file),
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  }
}
