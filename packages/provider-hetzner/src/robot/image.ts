/** Where the rescue system has Hetzner's own images. installimage follows the links in it. */
const stockFolder = "/root/.oldroot/nfs/images/";

/** In the order in which installimage looks for them anywhere in a file's name. It takes all else for Debian. */
const distributions = ["suse", "centos", "ubuntu", "arch", "rocky", "alma", "rhel", "debian"] as const;
type Distribution = (typeof distributions)[number];

/** What installimage makes of an image, which it knows by its file's name alone. */
export interface ImageFacts {
  readonly distribution: Distribution;
  /** Such as 2404, 1208 or 94. Undefined where the name gives no number. */
  readonly version: number | undefined;
  readonly architecture: "x86_64" | "aarch64";
  readonly stock: boolean;
}

/** The last segment of an image's URL or path. */
export function fileNameOf(url: string): string {
  const path = url.startsWith("/") ? url : url.replace(/[?#].*/s, "");
  return path.slice(path.lastIndexOf("/") + 1);
}

export function factsOf(url: string): ImageFacts {
  const name = fileNameOf(url);
  const version = name.split("-")[1] ?? "";
  return {
    distribution: distributions.find((word) => name.toLowerCase().includes(word)) ?? "debian",
    version: /^\d+$/.test(version) ? Number(version) : undefined,
    architecture: name.includes("-arm64-") ? "aarch64" : "x86_64",
    stock: url === stockFolder + name,
  };
}

export function isRedHatLike({ distribution }: ImageFacts): boolean {
  return ["centos", "rocky", "alma", "rhel"].includes(distribution);
}

/** The distribution that a person reads in the name: the first that stands there as a word. */
function meant(name: string): Distribution {
  const words = name.toLowerCase().split(/[^a-z]+/);
  const bare = words.map((word) => word.replace(/^open(?=suse)|(linux|stream)$/g, ""));
  return (bare.find((word) => distributions.some((known) => known === word)) as Distribution | undefined) ?? "debian";
}

/** Why installimage would install the wrong system from a file of this name. */
export function misreading(url: string): string | undefined {
  const facts = factsOf(url);
  const { distribution, version, stock } = facts;
  if (meant(fileNameOf(url)) !== distribution) {
    return `installimage would take this for ${distribution}, because the file's name holds "${distribution}"; rename the file`;
  }
  if (stock && version === undefined) return undefined;
  const [least, example] = distribution === "ubuntu" ? [1000, "Ubuntu-2404"] : [10, "Rocky-94"];
  if ((distribution !== "ubuntu" && !isRedHatLike(facts)) || (version ?? 0) >= least) return undefined;
  return `installimage sets up the network by the version in the file's name, so begin that like ${example}-, with no dot`;
}

/** Why installimage would refuse a file of this name. */
export function tarNameProblem(url: string): string | undefined {
  const name = fileNameOf(url);
  if (!/^\w[-\w.]*$/.test(name) || name.includes("PASSWD")) {
    return "the file's name may hold only letters, digits, '-', '_' and '.', and not the word PASSWD";
  }
  if (!/\.(tar(\.(gz|bz2?|xz|zst))?|tgz|tbz|txz)$/.test(name)) {
    return "installimage takes a tar archive; for a disk image, set format: raw";
  }
  if (/-(amd64|arm64|64)-/.test(name)) return undefined;
  return "installimage reads the system from the file's name, so name it like Ubuntu-2404-noble-amd64-base.tar.gz";
}
