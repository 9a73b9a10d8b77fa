/** The last segment of an image's URL or path, by which installimage tells distribution, version and architecture. */
export function fileNameOf(url: string): string {
  const path = url.startsWith("/") ? url : url.replace(/[?#].*/s, "");
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Why installimage would refuse a file of this name, or misread it. */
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
